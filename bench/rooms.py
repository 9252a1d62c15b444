#!/usr/bin/env python3
"""Echo cancellation and noise suppression of svoice beside speexdsp's, without a codec.

Recorded speech is mixed with rooms and noises that this makes up from a seed. It shares no code or
speech with the networks' training. Needs a Python with the pesq and scipy modules.
"""
import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator

import numpy as np
from scipy import signal

from harness import SVOICE, real_speech, wideband_pesq

CLEANERS = SVOICE.parent.parent / "bench/cleaners"
PROGRAMS = ("svoice", "speexdsp")
RATE, FRAME = 48000, 1080
COUNT, SETTLED = 900 * FRAME, 4 * RATE
SPEECH_LEVEL, QUIET = 0.06, 6e-5

Sound = Any
Dice = np.random.Generator


def hiss(dice: Dice, count: int = COUNT) -> Sound:
    """White up to 8 kHz, where the speech ends too."""
    return signal.resample_poly(dice.normal(size=count // 3 + 1), 3, 1)[:count]


def in_room(dice: Dice, sound: Sound, reverberation: float) -> Sound:
    """At half the amplitude, with as much in the direct sound as in all the rest."""
    time = np.arange(int(reverberation * RATE)) / RATE
    response = dice.normal(size=len(time)) * 1e-3 ** (time / reverberation) * (time > 0.005)
    response[144] = np.linalg.norm(response)
    return signal.oaconvolve(sound, response / np.linalg.norm(response) / 2)[:COUNT]


def echoes(dice: Dice, far: Sound) -> Iterator[tuple[str, Sound]]:
    yield "an office, 0.3 s", in_room(dice, far, 0.3)
    yield "a long room, 1.2 s", in_room(dice, far, 1.2)
    yield "an overdriven speaker", in_room(dice, np.tanh(far / 0.12) * 0.12, 0.3)
    sway = 0.1 * np.sin(np.arange(COUNT) * 2 * np.pi / (3 * RATE))
    yield "someone moving", in_room(dice, far, 0.3) + sway * in_room(dice, far, 0.3)
    yield "250 ms late", np.pad(in_room(dice, far, 0.3), (RATE // 4, 0))[:COUNT]


def blows(dice: Dice, per_second: int, decay: float, sharpness: float) -> Sound:
    """Bursts of noise that die away in `decay` seconds, each with a resonance of its own."""
    sound, time = np.zeros(COUNT + RATE), np.arange(int(8 * decay * RATE)) / RATE
    for at in dice.integers(COUNT, size=per_second * COUNT // RATE):
        resonance = signal.iirpeak(dice.uniform(800, 6000), sharpness, RATE)
        blow = signal.lfilter(*resonance, hiss(dice, len(time)) * np.exp(-time / decay))
        sound[at:at + len(blow)] += dice.uniform(0.3, 1) * blow / np.std(blow)
    return sound[:COUNT]


def noises(dice: Dice) -> Iterator[tuple[str, Sound]]:
    yield "hiss", hiss(dice)
    yield "rumble", signal.lfilter([1], [1, -0.98], hiss(dice))
    yield "typing", blows(dice, 12, 0.005, 1)
    yield "clatter", blows(dice, 2, 0.04, 60)


def clean(program: str, kind: str, heard: Sound, played: Sound) -> tuple[Sound, int]:
    """The result, and the microseconds that a frame took."""
    tracks = [heard, np.roll(played, -FRAME)]
    frames = np.stack([track.reshape(-1, FRAME) for track in tracks], 1).astype(np.float32)
    done = subprocess.run([CLEANERS, program, kind], input=frames.tobytes(), capture_output=True,
                          check=True)
    return np.frombuffer(done.stdout, np.float32), int(done.stderr.split()[-1])


def gain_db(before: Sound, after: Sound) -> float:
    return float(20 * np.log10(np.std(after[SETTLED:]) / np.std(before[SETTLED:])))


def quality(said: Sound, heard: Sound) -> str:
    return f"PESQ {wideband_pesq(said[SETTLED:], heard[SETTLED:]) or float('nan'):.2f}"


def measure_echo(dice: Dice, far: Sound, near: Sound) -> None:
    for name, echo in echoes(dice, far):
        echo += QUIET * hiss(dice)
        for program in PROGRAMS:
            alone, _ = clean(program, "echo", echo, far)
            both, work = clean(program, "echo", echo + near, far)
            print(f"{name:22} {program:9} {-gain_db(echo, alone):3.0f} dB removed   both talking: "
                  f"{quality(near, both)}   {work:4} us a frame", flush=True)


def measure_noise(dice: Dice, speech: Sound) -> None:
    for program in PROGRAMS:
        cleaned, _ = clean(program, "noise", speech, speech)
        print(f"{'no noise':22} {program:9} {quality(speech, cleaned)}")
    for name, noise in noises(dice):
        noise *= SPEECH_LEVEL / np.std(noise) / 10 ** (15 / 20)
        noise += QUIET * hiss(dice)
        print(f"{name:22} {'untreated':9} {quality(speech, speech + noise)}")
        for program in PROGRAMS:
            alone, _ = clean(program, "noise", noise, noise)
            mixed, work = clean(program, "noise", speech + noise, noise)
            print(f"{name:22} {program:9} {quality(speech, mixed)}   alone: "
                  f"{gain_db(noise, alone):3.0f} dB   {work:4} us a frame", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        recorded = real_speech(Path(folder, "said.wav"), 22)[:COUNT]
    recorded = recorded * SPEECH_LEVEL / np.std(recorded)
    measure_echo(np.random.default_rng(chosen.seed), recorded, np.roll(recorded, COUNT // 2))
    measure_noise(np.random.default_rng(chosen.seed), recorded)
