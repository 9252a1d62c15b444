#!/usr/bin/env python3
"""Makes up scenes in which a voice is mixed with noise or echo, and saves their features."""
import argparse
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

import sounds
from sounds import RATE, Dice, Sound, Talkers, from_db

BANDS, FRAME = 48, 1080
COUNT = 9 * RATE
ECHO_COUNT = 600 * FRAME // 3  # long enough for the filter to settle
UPSAMPLER = signal.firwin(145, 7700, window=("kaiser", 6), fs=3 * RATE).astype(np.float32)


def noise_scene(dice: Dice, talkers: Talkers) -> tuple[float, list[Sound]]:
    """The level of speech, then what the microphone hears and the voice alone."""
    level = from_db(dice.uniform(-42, -16))
    voice = talkers.talk(dice, COUNT)
    if dice.random() < 0.6:
        voice *= sounds.turns(dice, COUNT, 4, dice.choice([0.5, 1.5, 6, 20]))
    noise = sounds.noise(dice, COUNT, talkers)
    if dice.random() < 0.2:
        noise *= sounds.turns(dice, COUNT, 4, 2)
    ratio_db = dice.uniform(3, 25) if dice.random() < 0.88 else dice.uniform(25, 60)
    heard = voice + noise * from_db(-ratio_db)
    heard += sounds.hiss(dice, COUNT) * from_db(dice.uniform(-70, -35))
    if dice.random() < 0.15:
        cutoff = dice.uniform(3400, 7500)
        heard, voice = (sounds.filtered(x, "lowpass", cutoff, 10) for x in (heard, voice))
    return level, [level * heard, level * voice]


def echo_path(dice: Dice, sounded: Sound, reverberation: float) -> Sound:
    """The echo, in a room in which things may move."""
    echo = sounds.through(sounded, sounds.room(dice, reverberation, dice.uniform(-8, 15)))
    if dice.random() < 0.5:
        depth = from_db(dice.uniform(-45, -10)) * sounds.turns(dice, len(echo), 6, 2)
        for _ in range(2):
            sway = sounds.wander(dice, len(echo), sounds.log_uniform(dice, 0.4, 5))
            echo += depth * sway * sounds.through(sounded, sounds.room(dice, reverberation, -20))
    return echo


def echo_of(dice: Dice, far: Sound) -> Sound:
    sounded = sounds.overdriven(dice, far) if dice.random() < 0.5 else far
    sounded = sounds.filtered(sounded, "highpass", sounds.log_uniform(dice, 30, 600))
    sounded = sounds.coloured(dice, sounded, dice.uniform(0, 5))
    reverberation = sounds.log_uniform(dice, 0.12, 1.5)
    echo = echo_path(dice, sounded, reverberation)
    at, change = dice.integers(3 * RATE, len(far)), dice.random()
    if change < 0.12:
        echo[at:] = echo_path(dice, sounded, reverberation)[at:]
    elif change < 0.2:
        echo[at:] *= from_db(dice.uniform(-10, 10))
    elif change < 0.27:
        echo[at:] = np.roll(echo, dice.integers(-30, 400))[at:]
    if dice.random() < 0.3:  # clocks that differ by up to 200 ppm
        echo = np.resize(signal.resample(echo, len(echo) + dice.integers(-45, 46)), len(echo))
    delay = int(sounds.log_uniform(dice, 0.003, 0.3) * RATE)
    return np.concatenate([np.zeros(delay), echo[:-delay]])


def echo_scene(dice: Dice, talkers: Talkers) -> tuple[float, list[Sound]]:
    """The level of speech; then the microphone, what is to be kept of it, and the speaker."""
    count, level = ECHO_COUNT, from_db(dice.uniform(-40, -20))
    far = talkers.talk(dice, count) * sounds.turns(dice, count, 6, dice.choice([0.2, 1, 3]))
    far += sounds.hiss(dice, count) * from_db(dice.uniform(-70, -25))
    far = sounds.filtered(far, "lowpass", dice.choice([3700, 7000, 7000, 7900]), 10)
    on_seconds, off_seconds = [(8, 0.5), (3, 3), (3, 3), (1, 4), (0.5, 40)][dice.integers(5)]
    voice = talkers.talk(dice, count) * sounds.turns(dice, count, on_seconds, off_seconds)
    noise, noise_db = sounds.hiss(dice, count), dice.triangular(-75, -55, -15)
    heard = voice + noise * from_db(noise_db) + echo_of(dice, far) * from_db(dice.uniform(-18, 14))
    # Loud noise would be taken for speech. The suppressor has its own rule to keep it.
    kept = voice + noise * from_db(min(noise_db, -36))
    played = far * min(from_db(dice.uniform(-32, -17)), 1 / np.abs(far).max())
    # network_features plays each frame as the microphone's ends.
    return level, [level * heard, level * kept, np.roll(played, -FRAME // 3)]


def describe(program: Path, kind: str, rows: int, level: float, tracks: list[Sound]) -> Any:
    """For each step: the sound's amplitude and the voice's, relative to speech, and features."""
    frames = np.stack([signal.resample_poly(track.astype(np.float32), 3, 1, window=UPSAMPLER)
                       .reshape(-1, FRAME) for track in tracks], axis=1)
    output = subprocess.run([program, kind], input=frames.tobytes(), stdout=subprocess.PIPE,
                            check=True).stdout
    steps = np.frombuffer(output, np.float32).reshape(-1, rows, BANDS).copy()
    steps[:, :2] = np.sqrt(steps[:, :2]) / level
    return steps.astype(np.float16)


SCENES = {"noise": (noise_scene, 2 + 8), "echo": (echo_scene, 2 + 14)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=SCENES)
    parser.add_argument("count", type=int, help="of scenes")
    parser.add_argument("voices", type=Path, help="a folder of NAME.raw: 16 kHz, 16 bits")
    parser.add_argument("program", type=Path, help="network_features")
    parser.add_argument("output", type=Path)
    chosen = parser.parse_args()
    make, row_count = SCENES[chosen.kind]
    voices = Talkers(chosen.voices)
    np.save(chosen.output, np.concatenate([
        describe(chosen.program, chosen.kind, row_count, *make(np.random.default_rng(seed), voices))
        for seed in range(chosen.count)]))
