#!/usr/bin/env python3
"""Scores svoice's MELP beside Codec 2 at 2400 bit/s and LPC-10, by narrowband PESQ, and times it.

Needs the Python modules numpy and pesq, and Debian's codec2, codec2-examples,
pocketsphinx-testdata and sox. This speech is the test: never train or tune on it.
Exits with 1 if MELP leads Codec 2 by too little or takes too long.
"""
import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pesq import pesq

RATE = 8000
RAW = ["-t", "s16", "-L", "-r", str(RATE), "-c", "1"]
FRAME_MICROSECONDS = 22500
LEAD_MIN = 0.1
TIME_SHARE_MAX = 0.01

# PESQ aligns a vocoder's output erratically, so one score moves by 0.1 or more with the place
# where the frames happen to fall. Each figure is a mean over these many samples of added silence.
OFFSETS = range(0, 180, 23)

CODEC2 = Path("/usr/share/codec2/raw")
SPHINX = Path("/usr/share/pocketsphinx/test/data")
SPEECH = {
    **{name: CODEC2 / f"{name}.raw" for name in
       ("forig", "morig", "hts1a", "hts2a", "big_dog", "kristoff", "mmt1", "ve9qrp_10s", "vk5qi")},
    "speech_orig": CODEC2 / "speech_orig_16k.wav",
    **{f"librivox-{part}": SPHINX / f"librivox/sense_and_sensibility_01_austen_64kb-{part}.wav"
       for part in ("0870", "0890", "0920")},
    "cards": SPHINX / "cards/005.wav",
}
# What a standard MELP coder made of two of them.
STANDARD_MELP = {"forig": CODEC2 / "f2400.raw", "morig": CODEC2 / "m2400.raw"}

Commands = list[list[str]]


def run(command: list[str], data: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(command, input=data, capture_output=True, check=True)


def read(path: Path) -> bytes:
    kind = RAW if path.suffix == ".raw" else []
    return run(["sox", "-D", *kind, str(path), *RAW, "-"]).stdout


def samples(sound: bytes) -> NDArray[np.int16]:
    return np.frombuffer(sound, "<i2")


def score(said: bytes, heard: bytes) -> float:
    return float(pesq(RATE, samples(said), samples(heard), "nb"))


def score_coder(commands: Commands, said: bytes) -> float:
    scores = []
    for offset in OFFSETS:
        data = bytes(2 * offset) + said + bytes(RATE // 5)
        for command in commands:
            data = run(command, data).stdout
        scores.append(score(said, data))
    return float(np.mean(scores))


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:14}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


def compare(coders: dict[str, Commands], speech: dict[str, bytes]) -> dict[str, float]:
    """Prints a table of scores and returns each coder's mean."""
    rows = []
    print_row("", [*coders, "standard MELP"])
    for name, said in speech.items():
        rows.append([score_coder(commands, said) for commands in coders.values()])
        standard = [score(said, read(STANDARD_MELP[name]))] if name in STANDARD_MELP else []
        print_row(name, [f"{value:.2f}" for value in rows[-1] + standard])
    means = [float(mean) for mean in np.mean(rows, axis=0)]
    print_row("mean", [f"{mean:.2f}" for mean in means])
    return dict(zip(coders, means))


def time_share(commands: Commands, data: bytes) -> float:
    """Prints the time that each step reports, and returns their share of a frame."""
    total = 0.0
    for command in commands:
        done = run(command, data)
        data = done.stdout
        total += float(done.stderr.split()[0])
        print(f"{command[-1]}: {done.stderr.decode().strip()}")
    return total / FRAME_MICROSECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", default="build", type=Path, help="the build folder")
    ours = str(parser.parse_args().build / "tools/melp_codec")
    coders = {
        "svoice MELP": [[ours, "encode"], [ours, "decode"]],
        "Codec 2": [["c2enc", "2400", "-", "-"], ["c2dec", "2400", "-", "-"]],
        "LPC-10": [["sox", "-D", *RAW, "-", "-t", "lpc10", "-"],
                   ["sox", "-D", "-t", "lpc10", "-", *RAW, "-"]],
    }
    try:
        speech = {name: read(path) for name, path in SPEECH.items()}
        share = time_share(coders["svoice MELP"], b"".join(speech.values()))
        means = compare(coders, speech)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nbuild the project, and install what --help lists")
    lead = means["svoice MELP"] - means["Codec 2"]
    print(f"lead over Codec 2: {lead:.2f} (at least {LEAD_MIN})")
    print(f"share of a frame's time: {share:.2%} (under {TIME_SHARE_MAX:.0%})")
    return 0 if lead >= LEAD_MIN and share < TIME_SHARE_MAX else 1


if __name__ == "__main__":
    sys.exit(main())
