"""Two real processes talk through ALSA's plugin for a real PulseAudio."""
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from calls import WITHOUT_PRIORITY, call, likeness, listen, speech, write_wav
from people import SVOICE
from pulse import PulseAudio

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")


@pytest.fixture
def server(alice, bob):
    with PulseAudio() as server:
        server.seat(alice)
        server.seat(bob)
        yield server


def converse(server, alice, bob):
    """Both talk at once, and each must hear the other and not themselves."""
    said = {alice: speech(2, seed=1), bob: speech(2, seed=2)}
    recorders = [server.record(f"{who.home.name}_speaker", who.home / "heard") for who in said]
    talkers = [server.play(write_wav(who.home / "said.wav", np.tile(sound, 2)),
                           f"{who.home.name}_microphone") for who, sound in said.items()]
    assert [talker.wait() for talker in talkers] == [0, 0]
    for recorder in recorders:
        recorder.terminate()
        recorder.wait()
    for who, other in (alice, bob), (bob, alice):
        heard = np.fromfile(who.home / "heard", "<i2") / 32768
        assert likeness(said[other], heard) > 0.8 > likeness(said[who], heard)


def test_speech_crosses_both_ways_even_after_the_server_restarts(server, alice, bob):
    server.start()
    with listen(bob, "--once", "--auto-answer", "anyone", "--device", "default") as answering, \
         call(alice, answering.address, "--device", "default") as calling:
        ends = calling, answering
        for end in ends:
            end.expect("connected")
        converse(server, alice, bob)
        for change, working in (server.kill, False), (server.start, True):
            change()
            for end in ends:
                assert [end.expect("device")["working"] for _ in range(2)] == [working] * 2
        converse(server, alice, bob)


def test_a_server_that_is_not_running_is_explained(server, alice):
    assert "sound server is not running" in alice.run("devices", "--test", status=3).stderr


def start_rtkit(server, person):
    """A stand-in on a private bus. Returns the file in which it notes each request."""
    address, requests = f"unix:path={server.socket}-bus", person.home / "requests"
    person.env["DBUS_SYSTEM_BUS_ADDRESS"] = address
    for words in (["dbus-daemon", "--session", "--print-address", f"--address={address}"],
                  [sys.executable, Path(__file__).with_name("rtkit.py"), address, requests]):
        process = server.spawn(*words, stdout=subprocess.PIPE)
        assert process.stdout.readline()
    return requests


def period_without_priority(person):
    done = subprocess.run([*WITHOUT_PRIORITY, SVOICE, "devices", "--test", "--duration=1",
                           "--playback=none", "--json"], env=person.env, capture_output=True)
    return json.loads(done.stdout)["capture"]["period_ms"]


def test_priority_is_asked_of_rtkit_and_the_period_is_longer_without_it(server, alice):
    pytest.importorskip("dbus")
    server.start()
    alice.env["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={server.socket}-absent"
    assert period_without_priority(alice) == pytest.approx(5.625, abs=0.01)
    requests = start_rtkit(server, alice)
    assert period_without_priority(alice) == pytest.approx(2.8125, abs=0.01)
    assert sorted(requests.read_text().splitlines()) == ["capture 3 200000", "playback 4 200000"]
