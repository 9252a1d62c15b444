#!/usr/bin/env python3
"""Measures group calls: what they cost, and how they sound. Needs a build with tests, and for
quality root, nftables and a Python with the pesq and scipy modules."""
import argparse
import contextlib
import importlib
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from delay import give_card
from harness import Person, calls, delay_at, real_speech, wideband_pesq

star: Any = importlib.import_module("star").star

RATE, SETTLING_SECONDS, TURN_SECONDS = 48000, 4, 5
LOSS = ('table ip t { chain c { type filter hook input priority 0; '
        'iifname != "lo" numgen random mod 100 < 15 drop; }; }')


@contextlib.contextmanager
def room(microphones: list[Any], prefixes: list[Any], address: str) -> Iterator[tuple[Any, float]]:
    """The first is the host. Gives each one's person and end, and when the tapes began."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        people = [Person(Path(folder, str(number))) for number in range(len(microphones))]
        epoch = time.monotonic() + 0.5
        for person, microphone in zip(people, microphones):
            give_card(person, microphone, epoch, 1)
        card = ("--device", "default")
        ends = [running.enter_context(calls.listen(
            people[0], "--group", "--auto-answer", "anyone", *card, at=f"{address}:0",
            prefix=prefixes[0]))]
        ends += [running.enter_context(calls.call(person, f"{address}:{ends[0].port}", *card,
                                                  prefix=prefix))
                 for person, prefix in zip(people[1:], prefixes[1:])]
        yield list(zip(people, ends)), epoch
        for end in ends:
            end.process.kill()
            end.process.wait()


def taking_turns(count: int, turn_seconds: int) -> list[Any]:
    """A tape for each, with a clip of its own in its own turn and a second's pause after it."""
    with tempfile.TemporaryDirectory() as folder:
        speech = real_speech(Path(folder, "said.wav"), count * turn_seconds)
    tapes = [np.zeros((SETTLING_SECONDS + count * turn_seconds + 2) * RATE) for _ in range(count)]
    for number, tape in enumerate(tapes):
        clip = speech[number * turn_seconds * RATE:][:(turn_seconds - 1) * RATE]
        tape[(SETTLING_SECONDS + number * turn_seconds) * RATE:][:len(clip)] = clip
    return tapes


def sleep_until(instant: float) -> None:
    time.sleep(max(0, instant - time.monotonic()))


def cpu_seconds(end: Any) -> float:
    tasks = Path(f"/proc/{end.process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def cost() -> None:
    """CPU, memory and traffic of one member among 2, 4 and 8, who speak in turn"""
    pair_cpu = 0.0
    for count in 2, 4, 8:
        with room(taking_turns(count, 16 // count), [()] * count, "127.0.0.1") as (members, epoch):
            ends = [end for _, end in members]
            sleep_until(epoch + SETTLING_SECONDS - 1)
            before, began = sum(map(cpu_seconds, ends)), time.monotonic()
            time.sleep(8)
            cpu = (sum(map(cpu_seconds, ends)) - before) / (time.monotonic() - began) / count
            status = Path(f"/proc/{ends[1].process.pid}/status").read_text()
            memory = int(status.split("VmRSS:")[1].split()[0]) / 1024
            rates = {event["fingerprint"]: event["wire_kbit_per_s"] for event in ends[1].events
                     if "wire_kbit_per_s" in event}
        pair_cpu = pair_cpu or cpu
        print(f"{count} people: {100 * cpu:.1f} % of a core ({cpu / pair_cpu:.2f} of a pair's), "
              f"{memory:.1f} MiB, {sum(rates.values()):.0f} kbit/s sent", flush=True)


def impair(trouble: str, near: Any, far: Any) -> None:
    if trouble == "narrow":
        for prefix, device in (near, "to0"), (far, "eth"):
            subprocess.run([*prefix, "tc", "qdisc", "add", "dev", device, "root", "tbf", "rate",
                            "32kbit", "burst", "1600", "latency", "1s"], check=True)
    if trouble == "lossy":
        for prefix in near, far:
            subprocess.run([*prefix, "nft", "-f", "-"], text=True, check=True, input=LOSS)


def score(title: str, tapes: list[Any], heard: list[Any]) -> None:
    scores, delays, own = [], [], 0.0
    for speaker in range(len(heard)):
        second = SETTLING_SECONDS + speaker * TURN_SECONDS
        turn = slice(second * RATE, (second + TURN_SECONDS) * RATE)
        own = max(own, np.abs(heard[speaker][turn][RATE // 2:]).max())
        for sound in heard[:speaker] + heard[speaker + 1:]:
            scores.append(wideband_pesq(tapes[speaker][turn], sound[turn]) or 0)
            delays += [delay_at(tapes[speaker], sound, second + later) for later in (1, 2)]
    print(f"{title}: PESQ {min(scores):.2f} to {max(scores):.2f}, mean "
          f"{statistics.fmean(scores):.2f}; {statistics.median(delays):.1f} ms; loudest heard "
          f"in one's own turn {own:.4f}", flush=True)


def quality(trouble: str) -> None:
    count = 2 if trouble == "pair" else 4
    tapes = taking_turns(count, TURN_SECONDS)
    scored = count if trouble in ("pair", "clean") else count - 1  # the last has the trouble
    with star(1) as ((near, far), (address,)), \
         room(tapes, [near] * (count - 1) + [far], address) as (members, epoch):
        sleep_until(epoch + SETTLING_SECONDS - 1)
        impair(trouble, near, far)
        sleep_until(epoch + SETTLING_SECONDS + 2)
        if trouble == "killed":
            members[-1][1].process.kill()
        sleep_until(epoch + SETTLING_SECONDS + scored * TURN_SECONDS)
        heard = [np.fromfile(person.home / "speaker", "<i2") / 32768 for person, _ in members]
    score(trouble, tapes, heard[:scored])


def treble_peak_db(sound: Any, amplitude: float) -> float:
    """The loudest instant above 3 kHz, where a low note and the call's tones have nothing."""
    offsets = np.arange(-96, 97)
    high_pass = ((offsets == 0) - np.sinc(offsets / 8) / 8) * np.blackman(len(offsets))
    return float(20 * np.log10(np.abs(np.convolve(sound, high_pass, "valid")).max() / amplitude))


def clicks() -> None:
    """What two silent members hear while a third, who hums, joins and leaves ten times"""
    hum, silence = calls.tone(310, 40), np.zeros(40 * RATE)
    with room([silence, silence], [(), ()], "127.0.0.1") as (members, epoch):
        host, listener = members[0]
        visitor = Person(host.home.with_name("visitor"))
        give_card(visitor, hum, epoch, 1)
        sleep_until(epoch + 2)
        for _ in range(10):
            calls.call(visitor, listener.address, "--device", "default", "--duration", 1.5).finish()
        time.sleep(1)
        heard = [np.fromfile(person.home / "speaker", "<i2") / 32768 for person, _ in members]
    cut = np.concatenate([hum[:hum.argmax()], silence[:RATE]])
    assert all(calls.tones_in(sound, 310) for sound in heard), "the visitor was not heard"
    worst = max(treble_peak_db(sound[2 * RATE:], hum.max()) for sound in heard)
    print(f"clicks: treble peaks at {worst:.0f} dB of the hum, and at "
          f"{treble_peak_db(cut, hum.max()):.0f} dB in a bare cut", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    trials = ["cost", "pair", "clean", "narrow", "lossy", "killed", "clicks"]
    parser.add_argument("trial", nargs="*", help="default: all of " + " ".join(trials))
    for trial in parser.parse_args().trial or trials:
        if trial == "cost":
            cost()
        elif trial == "clicks":
            clicks()
        else:
            quality(trial)
