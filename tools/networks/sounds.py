"""Made-up rooms, noises and speakers, and talkers made from recordings. All at 16 kHz."""
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft, signal

RATE = 16000
Sound = Any  # an array of float32
Dice = np.random.Generator


def from_db(decibels: Any) -> Any:
    return 10 ** (decibels / 20)


def log_uniform(dice: Dice, low: float, high: float) -> float:
    return float(np.exp(dice.uniform(np.log(low), np.log(high))))


def white(dice: Dice, count: int) -> Sound:
    return dice.standard_normal(count, np.float32)


def normalised(sound: Sound) -> Sound:
    return (sound / (np.std(sound) + 1e-12)).astype(np.float32)


def wander(dice: Dice, count: int, per_second: float) -> Sound:
    """A slow random curve with a spread of about 1."""
    knots = white(dice, int(count / RATE * per_second) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, count), range(len(knots)), knots)


def coloured(dice: Dice, sound: Sound, ripple_db: float, slope_db: float = 0) -> Sound:
    """Gives it a random spectrum, which falls by `slope_db` an octave."""
    size = fft.next_fast_len(len(sound), real=True)
    octaves = np.log2(fft.rfftfreq(size, 1 / RATE).astype(np.float32) / 100 + 0.5)
    knots = np.linspace(-1, 6.4, dice.integers(4, 20))
    curve = from_db(ripple_db * white(dice, len(knots)) - slope_db * knots)
    response = np.interp(octaves, knots, curve).astype(np.float32)
    return fft.irfft(fft.rfft(sound, size) * response, size)[:len(sound)]


def filtered(sound: Sound, kind: str, hertz: float, order: int = 2) -> Sound:
    sections = signal.butter(order, hertz, kind, fs=RATE, output="sos")
    return signal.sosfilt(sections, sound).astype(np.float32)


def room(dice: Dice, reverberation: float, direct_db: float) -> Sound:
    """An impulse response of unit energy: the direct sound, reflections, and a diffuse tail whose
    treble dies first. `reverberation` is the seconds that it takes to fall by 60 dB."""
    time = np.arange(int(RATE * min(reverberation, 1.2)), dtype=np.float32) / RATE
    bass = filtered(white(dice, len(time)), "lowpass", log_uniform(dice, 300, 3000))
    sparse = white(dice, len(time)) * (dice.random(len(time)) < 0.02 + (time / 0.04) ** 2)
    tail = (normalised(bass) * dice.uniform(0, 2) * from_db(-60 * time / reverberation)
            + sparse * from_db(-60 * time / reverberation / dice.uniform(0.5, 1)))
    tail[:dice.integers(8, 100)] = 0
    response = tail / np.linalg.norm(tail)
    response[0] = from_db(direct_db)
    return (response / np.linalg.norm(response)).astype(np.float32)


def through(sound: Sound, response: Sound) -> Sound:
    return signal.oaconvolve(sound, response)[:len(sound)].astype(np.float32)


def turns(dice: Dice, count: int, on_seconds: float, off_seconds: float) -> Sound:
    """Goes between 0 and 1, staying for these times on average."""
    gate, at = np.zeros(count, np.float32), 0
    is_on = dice.random() < on_seconds / (on_seconds + off_seconds)
    while at < count:
        length = int(RATE * dice.uniform(0.1, 1.9) * (on_seconds if is_on else off_seconds))
        steps = np.arange(length if is_on else 0)[:count - at]
        gate[at:at + len(steps)] = np.minimum(np.minimum(steps / 300, (length - steps) / 1000), 1)
        at, is_on = at + length, not is_on
    return gate


def vowels(dice: Dice, count: int) -> Sound:
    """Drawn-out and sung vowels, which read speech lacks and which must not pass for a hum."""
    sound, pitch = np.zeros(count + RATE, np.float32), log_uniform(dice, 85, 320)
    at = 0
    while at < count:
        length = int(RATE * log_uniform(dice, 0.08, 0.7))
        bend = dice.normal(0, 0.12) + 0.07 * wander(dice, length, log_uniform(dice, 3, 12))
        pulses = np.diff(np.floor(np.cumsum(pitch * np.exp(bend) / RATE)), prepend=0)
        source = pulses + white(dice, length) * log_uniform(dice, 0.002, 0.03)
        vowel = sum(signal.lfilter(*signal.iirpeak(hertz, hertz / dice.uniform(60, 200), RATE),
                                   source) * (500 / hertz) ** dice.uniform(0.3, 1.5)
                    for hertz in dice.uniform(250, 950, 4) + 1000 * np.arange(4))
        swell = np.hanning(length) ** dice.uniform(0.2, 1)
        sound[at:at + length] = normalised(vowel * swell) * from_db(3 * dice.normal())
        at += length + int(RATE * log_uniform(dice, 0.005, 0.3))
    return normalised(sound[:count])


class Talkers:
    """Makes many voices of a few, by changing their speed and tone."""

    def __init__(self, folder: Path) -> None:
        self.voices = [np.fromfile(path, "<i2") for path in sorted(folder.glob("*.raw"))]
        lengths = np.sqrt([len(voice) for voice in self.voices])
        self.shares = lengths / lengths.sum()

    def plain(self, dice: Dice, count: int) -> Sound:
        voice = self.voices[dice.choice(len(self.voices), p=self.shares)]
        speed = int(dice.integers(15, 27))  # twentieths
        length = count * speed // 20 + 20
        start = dice.integers(len(voice) - length)
        speech = signal.resample_poly(voice[start:start + length].astype(np.float32), 20, speed)
        # Slowing takes away the top of the spectrum. A shifted copy stands in for it.
        if speed < 20 and dice.random() < 0.7:
            shift = np.cos(np.arange(len(speech)) * 2 * np.pi * (8000 - 400 * speed) / RATE)
            speech = speech + filtered(filtered(speech, "highpass", 4500, 6) * shift, "highpass",
                                       400 * speed, 6)
        return normalised(speech[:count])

    def talk(self, dice: Dice, count: int) -> Sound:
        speech = vowels(dice, count) if dice.random() < 0.06 else self.plain(dice, count)
        speech = coloured(dice, speech, 4.5, dice.uniform(-2, 3))
        speech = filtered(speech, "highpass", log_uniform(dice, 30, 200))
        if dice.random() < 0.6:
            speech = through(speech, room(dice, dice.uniform(0.1, 0.6), dice.uniform(3, 20)))
        return normalised(speech * from_db(2.5 * wander(dice, count, 1.5)))


def hiss(dice: Dice, count: int) -> Sound:
    sound = coloured(dice, white(dice, count), dice.uniform(1, 8), dice.uniform(-2, 7))
    depth_db = dice.choice([0, 0, 1, 2, 5])
    return normalised(sound * from_db(depth_db * wander(dice, count, log_uniform(dice, 0.3, 30))))


def machine(dice: Dice, count: int) -> Sound:
    """Hum and whine, with a hiss that beats in time."""
    cycle = coloured(dice, white(dice, int(log_uniform(dice, 60, 1500))), 8, dice.uniform(0, 8))
    position = np.cumsum(1 + dice.choice([0, 0.002, 0.01]) * wander(dice, count, 1))
    hum = np.interp(position, range(len(cycle)), cycle, period=len(cycle))
    beat = np.sin(position * 2 * np.pi * log_uniform(dice, 0.7, 30) / RATE)
    return normalised(normalised(hum) * from_db(dice.uniform(-20, 8))
                      + hiss(dice, count) * from_db(beat * dice.uniform(0, 6)))


def knock(dice: Dice, rings: bool) -> Sound:
    """One blow: a burst of noise, and modes that die quickly in a key and slowly in a plate."""
    time = np.arange(RATE // (2 if rings else 8), dtype=np.float32) / RATE
    decay = log_uniform(dice, 0.001, 0.025)
    burst = coloured(dice, white(dice, len(time)), 6, dice.uniform(-4, 5))
    sound = normalised(burst) * (np.exp(-time / decay) + from_db(dice.uniform(-50, -15))
                                 * np.exp(-time / dice.uniform(0.01, 0.04)))
    for _ in range(dice.integers(0, 7)):
        hertz = log_uniform(dice, 600 if rings else 70, 7500)
        lasts = log_uniform(dice, 0.01, 0.12) if rings else log_uniform(dice, 0.002, 0.02)
        sound += dice.uniform(0, 1) * np.sin(2 * np.pi * hertz * time) * np.exp(-time / lasts)
    return sound / np.linalg.norm(sound)


def clatter(dice: Dice, count: int) -> Sound:
    """Typing, or crockery: a few kinds of blow, each of which may bounce."""
    rings = dice.random() < 0.2
    kinds = [knock(dice, rings) for _ in range(6)]
    sound = np.zeros(count + RATE, np.float32)
    per_second = log_uniform(dice, 0.7, 5) if rings else log_uniform(dice, 3, 25)
    for at in dice.integers(count, size=1 + int(per_second * count / RATE)):
        gain = from_db(4 * dice.normal())
        for _ in range(dice.integers(1, 4)):
            blow = kinds[dice.integers(len(kinds))]
            sound[at:at + len(blow)] += gain * blow
            at += int(log_uniform(dice, 30, 1600))
            gain *= from_db(dice.uniform(-12, 3))
    sound = coloured(dice, sound[:count], 5, dice.uniform(-2, 2))
    if dice.random() < 0.6:
        sound = through(sound, room(dice, dice.uniform(0.1, 0.6), dice.uniform(0, 15)))
    return normalised(sound)


def crowd(dice: Dice, count: int, talkers: Talkers) -> Sound:
    voices = [talkers.plain(dice, count) for _ in range(3)]
    sound = sum(np.roll(voices[i % 3], dice.integers(count)) * from_db(dice.uniform(-6, 0))
                for i in range(dice.integers(3, 16)))
    sound = through(sound, room(dice, dice.uniform(0.4, 1.2), dice.uniform(-10, 0)))
    return normalised(coloured(dice, sound, 3, dice.uniform(-1, 3)))


def overdriven(dice: Dice, sound: Sound) -> Sound:
    """As a small speaker plays a sound whose spread is 1."""
    knee = log_uniform(dice, 1, 6)
    kind = dice.integers(5)
    if kind == 0:
        return np.tanh(sound / knee) * knee
    if kind == 1:
        return sound.clip(-1.3 * knee, dice.uniform(1, 2) * knee)
    if kind == 2:  # a limiter
        loudness = np.abs(filtered(sound ** 2, "lowpass", log_uniform(dice, 3, 40), 1))
        return sound / np.sqrt(1 + loudness / knee ** 2)
    cone = normalised(filtered(sound, "lowpass", log_uniform(dice, 200, 1000)))
    if kind == 3:  # the cone's travel bends all else
        return sound * (1 + np.tanh(cone / knee) * dice.uniform(0, 0.4)
                        - np.tanh(cone / knee) ** 2 * dice.uniform(0, 0.4))
    rattle = np.maximum(np.abs(cone) - knee / 2, 0) * hiss(dice, len(sound))
    return sound + rattle * from_db(dice.uniform(-30, -10))


def noise(dice: Dice, count: int, talkers: Talkers) -> Sound:
    kinds = [hiss, machine, clatter, lambda dice, count: crowd(dice, count, talkers)]
    chosen = dice.choice(len(kinds), dice.choice([1, 1, 2, 3]), p=[0.24, 0.17, 0.46, 0.13])
    return normalised(sum(kinds[kind](dice, count) * from_db(dice.uniform(-20, 0))
                          for kind in chosen))
