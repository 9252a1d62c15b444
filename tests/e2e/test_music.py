"""Calls with --music. A loaded machine causes dropouts, so sound is judged by its typical part."""
import json
import time
import wave

import numpy as np
import pytest

from calls import RATE, await_that, call, introduce, listen, status, tone, tones_in
from people import Person

ANYONE = ("--auto-answer", "anyone")


def write_stereo(path, left, right):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.c_[left, right] * 32767).astype("<i2").tobytes())
    return path


def notes_by_side(path, *pitches):
    """For each side, the pitches that are in most tenths of a second."""
    with wave.open(str(path)) as file:
        assert file.getnchannels() == 2
        sound = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2) / 32768
    parts = sound[:len(sound) // 4800 * 4800].reshape(-1, 4800, 2)[-20:]
    return [{pitch for pitch in pitches
             if sum(pitch in tones_in(part, pitch) for part in parts[..., side]) > len(parts) / 2}
            for side in (0, 1)]


def test_files_and_recordings_keep_their_sides(alice, bob):
    piece = write_stereo(alice.home / "piece.wav", tone(40, 2) + tone(500, 2), tone(17000, 2))
    with listen(bob, *ANYONE, "--music", "--once", "--output", "heard.wav",
                "--record", "calls") as far, \
         call(alice, far.address, "--music", "--bitrate", "510", "--input", piece,
              "--duration", "2") as near:
        connected = near.expect("connected")
        near.finish()
        far.finish()
    assert (connected["channels"], connected["frame_ms"]) == (2, 2.5)
    assert connected["codec_kbit_per_s"] == 384
    assert "headphones" in near.log and "headphones" in far.log
    assert notes_by_side(bob.home / "heard.wav", 40, 17000) == [{40}, {17000}]
    bob.run("decrypt", *(bob.home / "calls").iterdir(), "-o", "recorded.wav")
    assert notes_by_side(bob.home / "recorded.wav", 500, 17000) == [{500}, {17000}]


@pytest.mark.parametrize("asker", ["caller", "listener"])
def test_music_at_one_end_is_a_voice_call_and_both_are_told(alice, bob, asker):
    with listen(bob, *ANYONE, "--once", *["--music"] * (asker == "listener")) as far, \
         call(alice, far.address, "--duration", "0.3", *["--music"] * (asker == "caller")) as near:
        assert near.expect("connected")["channels"] == 1
        near.finish()
        far.finish()
    assert "for music" in near.log and "for music" in far.log


def test_a_trio_hears_each_player_in_their_place(tmp_path):
    host, ann, ben = (Person(tmp_path / name) for name in ("host", "ann", "ben"))

    def playing(person, left, right):
        piece = write_stereo(person.home / "piece.wav", tone(left, 60), tone(right, 60))
        return "--music", "--input", piece, "--output", "heard.wav"

    with listen(ann, *ANYONE, *playing(ann, 500, 0)) as first, \
         listen(ben, *ANYONE, *playing(ben, 0, 700)) as second:
        introduce(host, "ann", ann, first.address)
        introduce(host, "ben", ben, second.address)
        with call(host, "ann", "ben", *playing(host, 300, 300)):
            await_that(lambda: [p["state"] for p in status(first)["peers"]] == ["connected"] * 2)
            time.sleep(2.5)
            for end in first, second:  # so that each recording ends with all three playing
                end.type("quit")
            first.finish()
            second.finish()
    assert notes_by_side(host.home / "heard.wav", 300, 500, 700) == [{500}, {700}]
    assert notes_by_side(ann.home / "heard.wav", 300, 500, 700) == [{300}, {300, 700}]


def test_latency_accounts_for_music_and_names_the_slow_stage(alice):
    report = json.loads(alice.run("latency", "--music", "--json", "--duration", "4",
                                  "--simulate", "delay=300").stdout)
    spread = report["max_ms"] - report["histogram"][0]["from_ms"]
    assert report["stage_to_improve"] == "network" and report["budget_ms"] == 2.5
    assert report["unaccounted_ms"] == pytest.approx(0, abs=1 + spread)


@pytest.mark.parametrize("words, advice", [(("--bitrate", "600"), "96 to 510"),
                                           (("--frames-per-packet", "3"), "1 to 2")])
def test_what_music_cannot_do_is_refused(alice, words, advice):
    assert advice in alice.run("latency", "--music", *words, status=2).stderr
