"""Two real processes talk through ALSA's plugin for a real PulseAudio."""
import shutil

import numpy as np
import pytest

from calls import call, likeness, listen, speech, write_wav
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
