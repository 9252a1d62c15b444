"""Sound files as people have them, from the folder that the `wavs` build option names."""
import csv
import os
import pathlib
import re

import numpy as np
import pytest

from people import Person
from sounds import FRAME, decibels, read_wav, read_with_libsndfile

FOLDER = pathlib.Path(os.environ.get("SVOICE_WAVS") or "/nonexistent")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="configure with -Dwavs=FOLDER")

MANIFEST = (FOLDER / "MANIFEST.tsv").read_text() if FOLDER.is_dir() else ""
ROWS = list(csv.DictReader(MANIFEST.splitlines(), delimiter="\t"))
PATHS = [FOLDER / row["file"] for row in ROWS]

# libsndfile misreads these; their samples are the last bytes of the file.
RAW_16_BITS = {"stream-size-0.wav", "stream-size-36-0.wav", "stream-ffmpeg-rf64.wav",
               "stale-header.wav", "odd-chunk-unpadded.wav"}
WARNINGS = {"cut-off.wav": "cut off", "stale-header.wav": "longer than its header",
            "float32-over-full-scale.wav": "clipped", "naudio-closed-hat.wav": "quieter",
            "hound-waveformatextensible-ieeefloat-44100Hz-mono.wav": "clipped"}


def frame_range(row):
    """From the true length to that with a compressed format's padding."""
    counts = [row[key].split()[0]
              for key in ("frames_put_in", "frames_ffmpeg_5.1.9", "libsndfile_1.2.0_file")]
    true = next(int(count) for count in counts if count.isdigit())
    is_padded = any(word in row["file"] for word in ("adpcm", "ima", "mp3"))
    return true, max(true, int(counts[1])) if is_padded else true


def true_sound(row):
    path, frames = FOLDER / row["file"], frame_range(row)[0]
    if row["file"] in RAW_16_BITS:
        return np.frombuffer(path.read_bytes()[-2 * frames:], "<i2") / 2**15
    if row["file"] == "stream-arecord-s24le.wav":
        return (np.frombuffer(path.read_bytes()[-4 * frames:], "<i4") << 8) / 2**31
    return max(read_with_libsndfile(path).clip(-1, 1).T, key=np.std)


@pytest.fixture(scope="module")
def voiced(tmp_path_factory):
    user = Person(tmp_path_factory.mktemp("sounds") / "user")
    user.said = user.run("encrypt", "--codec", "opus", "-o", ".", *PATHS).stderr.splitlines()
    user.run("decrypt", *user.home.glob("*.svx"))
    return user


def decoded(user, row):
    return user.home / (row["file"].removesuffix(".wav") + ".wav")


def test_every_file_comes_back_bit_for_bit(alice):
    alice.run("encrypt", "-o", ".", *PATHS)
    alice.run("decrypt", *alice.home.glob("*.svx"))
    for path in PATHS:
        assert (alice.home / path.name).read_bytes() == path.read_bytes()


@pytest.mark.parametrize("row", ROWS, ids=[row["file"] for row in ROWS])
def test_a_voice_message_has_the_true_length_and_level(voiced, row):
    sound, rate = read_wav(decoded(voiced, row)), int(row["rate"])
    fewest, most = frame_range(row)
    assert fewest * 48000 / rate - 1 <= len(sound) <= most * 48000 / rate + 1

    said = "".join(line for line in voiced.said if "warning" in line and f"/{row['file']} " in line)
    assert WARNINGS.get(row["file"], "") in said
    if len(sound) >= FRAME:
        assert bool(said) == (row["file"] in WARNINGS)
        quieter = re.search(r"(\d+) dB quieter", said)
        assert decibels(true_sound(row)) - decibels(sound) == pytest.approx(
            int(quieter[1]) if quieter else 0, abs=1)
