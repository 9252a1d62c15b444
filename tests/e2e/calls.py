"""Running ends of a call, and speech to send between them."""
import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
import wave
from pathlib import Path

import numpy as np

RATE = 48000
PATIENCE = 60  # seconds; it only bounds a failing test
IS_ROOT = os.geteuid() == 0
WITHOUT_PRIORITY = ["prlimit", "--rtprio=0"] + ["setpriv", "--bounding-set=-sys_nice"] * IS_ROOT


class End:
    """A running svoice with --json, whose standard input takes commands. Use it in `with`."""

    def __init__(self, person, *words, prefix=(), stdin=subprocess.PIPE):
        self.log_path = person.home / f"log-{id(self)}.txt"
        self.events = []
        self._unread = queue.Queue()
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [*prefix, person.program, *map(str, words), "--json"], cwd=person.home,
                env=person.env, stdin=stdin, stdout=subprocess.PIPE, stderr=log, text=True,
                start_new_session=True)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.events.append(json.loads(line))
            self._unread.put(self.events[-1])
        self._unread.put(None)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind is None and self.process.poll() is None:
            self.stop()
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self.log_path.read_text()

    def expect(self, name):
        """Skips to the next event of that name."""
        while event := self._unread.get(timeout=PATIENCE):
            if event["event"] == name:
                return event
        raise AssertionError(f"ended with no {name} event:\n{self.log}")

    def last(self, name):
        return [event for event in self.events if event["event"] == name][-1]

    def await_threads(self, *names):
        """The /proc status of each of these threads, once all have started."""
        while True:
            assert self.process.poll() is None, f"not all of {names} were seen"
            found = {}
            for path in Path(f"/proc/{self.process.pid}/task").glob("*/status"):
                with contextlib.suppress(OSError):
                    status = path.read_text()
                    found[status.split()[1]] = status
            if set(names) <= set(found):
                return [found[name] for name in names]
            time.sleep(0.01)

    def type(self, line, end="\n"):
        self.process.stdin.write(line + end)
        self.process.stdin.flush()

    def finish(self, status=0):
        """Waits for the exit, and checks its status."""
        assert self.process.wait(PATIENCE) == status, self.log
        self._reader.join()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.finish()


def without_devices(words):
    named = {"--device", "--capture", "--playback", "--input", "--output", "--mirror"}
    return words if named & set(words) else (*words, "--device", "none")


def listen(person, *words, at="127.0.0.1:0", **options):
    """A listener that is ready, with its `port` and `address`. Opens no device unless told."""
    end = End(person, "listen", at, *without_devices(words), **options)
    end.port = end.expect("listening")["port"]
    end.address = f"127.0.0.1:{end.port}"
    return end


def call(person, whom, *words, **options):
    return End(person, "call", whom, *without_devices(words), **options)


def introduce(person, name, other, *address):
    person.run("peers", "add", name, "-", *address, input=other.run("id", "--export").stdout)


def status(end):
    end.type("status")
    return end.expect("status")


def await_that(condition):
    """Gives what the condition gives, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def await_level(end, loud):
    """Waits until what this end hears from its peer is loud, or is silent."""
    await_that(lambda: any(peer["level_db"] > -25 if loud else peer["level_db"] < -45
                           for peer in status(end)["peers"] if peer["level_db"] is not None))


def lost_nothing(receiver, sender):
    """A sender that its machine stops for long skips 7 frames or more. They count as lost, but were
    never sent; and the last few that were sent may outlive the call."""
    got, sent = receiver.last("summary"), sender.last("summary")["packets_sent"]
    return got["packets_lost"] == 0 or sent - got["packets_received"] < 7 <= got["packets_lost"]


def tone(hertz, seconds):
    return 0.2 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)


def tones_in(sound, *pitches):
    """Those that are within 20 dB of a tone() that lasts throughout."""
    power = np.abs(np.fft.rfft(sound)) ** 2 * 4 / len(sound) ** 2
    hertz = np.fft.rfftfreq(len(sound), 1 / RATE)
    # Playback bends the pitch a little while it catches up.
    return {pitch for pitch in pitches
            if power[abs(hertz - pitch) < max(20, pitch / 50)].sum() > 0.2 ** 2 / 100}


def speech(seconds, seed=1):
    """Syllables of a buzzing, gliding voice through changing formants, with pauses between."""
    dice, pieces = np.random.default_rng(seed), []
    while sum(map(len, pieces)) < seconds * RATE:
        count = int(dice.uniform(0.08, 0.25) * RATE)
        pitch = np.linspace(*dice.uniform(100, 190, 2), count)
        phase = 2 * np.pi * np.cumsum(pitch) / RATE
        formants = dice.uniform([300, 1000, 2200], [800, 2000, 3000])
        sound = sum(np.sin(k * phase) / (1 + ((k * pitch.mean() - formant) / 120) ** 2)
                    for k in range(1, 25) for formant in formants)
        sound *= np.hanning(count) ** 0.5 * dice.uniform(0.15, 0.5) / np.abs(sound).max()
        pieces += [sound, np.zeros(int(dice.uniform(0.03, 0.15) * RATE))]
    return np.concatenate(pieces)[:int(seconds * RATE)]


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    return path


def read_wav(path):
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getframerate()) == (1, RATE)
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768


def spectrogram(sound):
    """Magnitudes up to 3.5 kHz, every 10 ms."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, 960)[::480]
    return np.abs(np.fft.rfft(frames * np.hanning(960)))[:, 2:70]


def likeness(said, heard):
    """From 0 to 1: how well a typical 0.4 s of what was said is found in what was heard.

    Each piece is looked for on its own, since a jitter buffer shifts sound about. The same speech
    through Opus scores above 0.9; other speech about 0.5, and silence 0.
    """
    span = 40
    wanted, found = spectrogram(said), spectrogram(heard)
    places = np.lib.stride_tricks.sliding_window_view(found, span, axis=0)
    places = places.reshape(len(places), -1)
    places = places - places.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(places, axis=1) + 1e-3
    scores = []
    for start in range(0, len(wanted) - span + 1, span // 2):
        piece = wanted[start:start + span].T.ravel()
        piece = piece - piece.mean()
        scores.append((places @ piece / sizes).max() / np.linalg.norm(piece))
    return float(np.median(scores))
