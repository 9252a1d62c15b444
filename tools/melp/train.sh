#!/bin/bash
# Trains MELP's codebooks on speech from Debian's packages, and compares them with those in use.
# Needs apt-get, dpkg-deb, sox, a configured build folder, 1 GB of memory and 220 MB of downloads.
# Installs nothing. usage: tools/melp/train.sh [BUILD]
set -eu
export LC_ALL=C

root=$(cd "$(dirname "$0")/../.." && pwd)
build=$(cd "${1:-$root/build}" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Joins the speech that a package holds into NAME.wav.
fetch() {
	apt-get download "$2" >&2
	dpkg-deb --extract "$2"_*.deb "$1"
	mapfile -t files < <(find "$1" -type f -name '*.wav' | grep -vE 'silence|beep|tone|monkeys' | sort)
	sox -D "${files[@]}" "$1.wav"
}

ninja -C "$build" tools/melp_train >&2
cd "$work"
fetch flora asterisk-core-sounds-it-wav
fetch topal asterisk-core-sounds-ru-wav
fetch shmyrev festvox-ru

# For each voice: how many frames to take, and the slowest and fastest speed to play it at.
"$build/tools/melp_train" \
	flora.wav 80000 0.8 1.25 \
	topal.wav 100000 0.7 1.2 \
	shmyrev.wav 70000 0.85 1.3 >"$build/codebooks.c"

if cmp -s "$build/codebooks.c" "$root/src/frame/melp/codebooks.c"; then
	echo "$build/codebooks.c is identical to the codebooks in use"
else
	echo "$build/codebooks.c differs from the codebooks in use; see docs/melp.md" >&2
	exit 1
fi
