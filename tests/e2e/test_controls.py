"""Lines on standard input, and that nothing which prints can hold up a call."""
import contextlib
import fcntl
import json
import os
import signal
import subprocess
import time
import wave

import numpy as np
import pytest

from calls import (PATIENCE, await_level, call, introduce, listen, read_wav, status, tone,
                   tones_in, write_wav)
from people import SVOICE
from terminals import Terminal

ANYONE = ("--auto-answer", "anyone")


def full_pipe():
    ends = os.pipe()
    os.set_blocking(ends[1], False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(ends[1], b"\n" * 4096)
    os.set_blocking(ends[1], True)
    return ends


def speaking(person, address):
    person.run("id")  # or the news of it would be blocked before there is a call
    return SVOICE, "call", address, "--input", write_wav(person.home / "tone.wav", tone(440, 90))


@contextlib.contextmanager
def piped(person, address, *words, **streams):
    process = subprocess.Popen([*speaking(person, address), *words], env=person.env,
                               stdin=subprocess.PIPE, bufsize=0,
                               **{"stderr": subprocess.DEVNULL, **streams})
    try:
        yield process, lambda line: process.stdin.write(f"{line}\n".encode())
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def unread_json(person, address):
    with piped(person, address, "--json", stdout=full_pipe()[1]) as (process, write):
        write("status\n" * 2000)
        yield process, write


@contextlib.contextmanager
def stalled_ssh(person, address):
    with piped(person, address, stderr=full_pipe()[1]) as (process, write):
        write("nonsense\n" * 2000)
        yield process, write


@contextlib.contextmanager
def after_ctrl_s(person, address):
    with Terminal(person, *speaking(person, address)) as terminal:
        terminal.expect("delay ~")
        terminal.press("\x13")
        time.sleep(0.3)
        yield terminal.process, lambda line: terminal.press(line[0])


@contextlib.contextmanager
def held_lock(person, address):
    person.config.mkdir(parents=True)
    with open(person.config / "peers.lock", "w") as lock, \
         piped(person, address, "--json", stdout=subprocess.PIPE) as (process, write):
        fcntl.flock(lock, fcntl.LOCK_EX)
        while json.loads(process.stdout.readline())["event"] != "connected":
            pass
        write("verify bob")
        yield process, write


@pytest.mark.parametrize("ending", ["hangup", "SIGTERM"])
@pytest.mark.parametrize("blocked", [unread_json, stalled_ssh, after_ctrl_s, held_lock])
def test_mute_and_hang_up_act_while_blocked(alice, bob, blocked, ending):
    with listen(bob, *ANYONE) as far, blocked(alice, far.address) as (process, command):
        await_level(far, loud=True)
        command("mute")
        await_level(far, loud=False)
        if ending == "hangup":
            command("hangup")
        else:
            process.send_signal(signal.SIGTERM)
        assert far.expect("ended")["reason"] == "peer_hung_up"
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0


def test_a_reader_that_comes_back_gets_the_latest_state(alice, bob):
    unread, stdout = full_pipe()
    with listen(bob, *ANYONE) as far, \
         piped(alice, far.address, "--json", stdout=stdout) as (_, write):
        os.close(stdout)
        far.expect("connected")
        write("mute\nunmute\n" * 3000 + "mute\nhangup")
        far.expect("ended")
        names = [json.loads(line)["event"] for line in os.fdopen(unread) if line.strip()]
    assert "dropped" in names and len(names) < 3000
    assert names[-3:] == ["muted", "ended", "summary"]


def test_a_line_without_its_newline_is_obeyed_or_refused(bob):
    with listen(bob) as end:
        end.type("mute", end="")
        end.expect("muted")
        end.type("verify al", end="")
        assert "unfinished" in end.expect("error")["message"]
        end.type("un", end="")
        time.sleep(0.1)
        end.type("mute")
        end.expect("unmuted")


def test_a_listener_calls_plays_and_goes_on_listening(alice, bob):
    chime = write_wav(bob.home / "chime.wav", tone(700, 1))
    with listen(alice, *ANYONE, "--output", "heard.wav") as house, listen(bob, *ANYONE) as door:
        introduce(bob, "house", alice, house.address)
        idle = status(door)
        assert (idle["state"], idle["peers"], idle["muted"]) == ("idle", [], False)
        door.type("play missing.wav")
        assert "missing.wav" in door.expect("error")["message"]
        door.type("call house")
        assert door.expect("connected")["peer"] == "house"
        door.type(f"play {chime}")
        await_level(house, loud=True)
        await_level(house, loud=False)
        assert [peer["path"] for peer in status(door)["peers"]] == ["local"]
        door.type("hangup")
        house.expect("summary")
        assert tones_in(read_wav(alice.home / "heard.wav"), 440, 700) == {700}
        house.type(f"call {door.address}")
        assert door.expect("ringing")["incoming"]


def test_volume_scales_what_is_heard(alice, bob):
    said = write_wav(alice.home / "tone.wav", tone(440, 1.5))
    with listen(bob, *ANYONE, "--once", "--output", "heard.wav") as answering:
        answering.type("volume loud")
        answering.expect("error")
        answering.type("volume -12")
        call(alice, answering.address, "--input", said).finish()
        answering.finish()
    assert abs(read_wav(bob.home / "heard.wav")).max() == pytest.approx(0.2 / 4, rel=0.3)


def test_redial_outlives_a_lost_peer_and_keeps_the_mute(alice, bob):
    assert "saved peers" in alice.run("call", "127.0.0.1:9", "--redial", status=2).stderr
    with listen(bob, *ANYONE) as first:
        introduce(alice, "bob", bob, first.address)
        with call(alice, "bob", "--redial", "--timeout", "1") as calling:
            calling.expect("connected")
            calling.type("mute")
            calling.expect("muted")
            first.process.kill()
            assert calling.expect("ended")["reason"] == "timed_out"
            assert calling.expect("summary")["loss_percent"] > 10
            with listen(bob, *ANYONE, at=first.address) as second:
                assert calling.expect("connected")["muted"]
                second.type("hangup")
                calling.finish()


def test_a_recorded_call_has_a_side_on_each_channel_and_the_far_end_is_told(alice, bob):
    with listen(bob, *ANYONE, "--once", "--record", "calls",
                "--input", write_wav(bob.home / "tone.wav", tone(700, 9))) as answering:
        calling = call(alice, answering.address, "--input",
                       write_wav(alice.home / "tone.wav", tone(440, 1.5))).finish()
        recording = answering.finish().last("summary")["recording"]
    assert calling.last("recording")["fingerprint"] == answering.events[0]["fingerprint"]
    assert os.listdir(bob.home / "calls") == [os.path.basename(recording)]
    bob.run("decrypt", recording, "-o", "call.wav")
    with wave.open(str(bob.home / "call.wav")) as file:
        left, right = np.frombuffer(file.readframes(-1), "<i2").reshape(-1, 2).T / 32768
    assert (tones_in(left, 440, 700), tones_in(right, 440, 700)) == ({700}, {440})
