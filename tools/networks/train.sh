#!/bin/bash
# Trains the networks against echo and noise, on speech from Debian's packages and sounds that it
# makes up, and replaces the weights in src/dsp/weights. Needs apt-get, dpkg-deb, ffmpeg with flite,
# a configured build folder, a PYTHON with numpy and scipy, 4 GB of memory and 220 MB
# of downloads. Installs nothing. usage: tools/networks/train.sh [BUILD]
set -euo pipefail
export LC_ALL=C PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1

here=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:-$here/../../build}" && pwd)
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

save_voice() {
	ffmpeg -loglevel error "${@:2}" -ar 16000 -f s16le "voices/$1.raw"
}

# Lists the speech that a package holds in files with this ending.
fetch() {
	apt-get download "$1" >&2
	dpkg-deb --extract "$1"_*.deb "$1"
	find "$PWD/$1" -type f -name "*.$2" | grep -vE 'silence|beep|tone|monkeys' | sort
}

train() {
	"$python" "$here/scenes.py" "$1" "$2" voices "$build/tools/network_features" scenes.npy
	"$python" "$here/network.py" "$1" "$3" scenes.npy >weights.c
	cp weights.c "$here/../../src/dsp/weights/$1.c"
}

ninja -C "$build" tools/network_features >&2
cd "$work"
mkdir voices
fetch asterisk-core-sounds-it-g722 g722 | xargs cat | save_voice flora -f g722 -i -
fetch asterisk-core-sounds-ru-g722 g722 | xargs cat | save_voice topal -f g722 -i -
fetch festvox-ru wav | sed -n '1,250s/^/file /p' >list
save_voice shmyrev -f concat -safe 0 -i list
head -c 3000 /usr/share/common-licenses/GPL-3 | tail -c 2600 >text
for voice in awb rms slt; do
	save_voice $voice -f lavfi -i flite=textfile=text:voice=$voice
done

# For each: how many scenes, and how many rounds of training.
train noise 1200 12000
train echo 600 4250
