"""The microphone is live from the answer to the hang-up, while it is not muted, and never else."""
import shutil
import time

import numpy as np
import pytest

from calls import RATE, call, listen, read_wav, speech, write_wav
from pulse import PulseAudio
from relay import Relay

ANYONE = ("--auto-answer", "anyone")
VOICE = 0xf7


def hum(seconds):
    return 0.4 * np.sin(2 * np.pi * 300 * np.arange(int(seconds * RATE)) / RATE)


def test_the_packets_that_carry_a_hang_up_carry_no_sound(alice, bob):
    said = write_wav(alice.home / "said.wav", hum(60))
    with listen(bob, "--once", *ANYONE, "--output", "heard.wav", "--frames-per-packet", "8") \
            as answering, Relay(answering.port) as relay:
        relay.outward = lambda datagram: [] if datagram[0] == VOICE else [datagram]
        with call(alice, relay.address, "--input", said) as calling:
            calling.expect("connected")
            calling.type("hangup")
            calling.finish()
        last = [datagram for _, datagram in relay.sent if datagram[0] == VOICE][-1]
        relay.back.sendto(last, relay.listener)
        answering.finish()
    assert np.abs(read_wav(bob.home / "heard.wav")).max() < 0.002


def test_a_caller_cannot_undo_a_mute_by_calling_again(alice, bob):
    with listen(bob, *ANYONE) as answering:
        with call(alice, answering.address):
            answering.expect("connected")
            answering.type("mute")
            answering.expect("muted")
        with call(alice, answering.address):
            assert answering.expect("connected")["muted"]


@pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")
def test_what_a_sound_server_hears_during_the_ring_is_not_sent(alice, bob):
    with PulseAudio() as server:
        server.seat(bob)
        server.start()
        with listen(bob, "--once", "--device", "default", "--no-echo-cancel") as answering, \
             call(alice, answering.address, "--output", "heard.wav") as calling:
            answering.expect("ringing")
            server.play(write_wav(bob.home / "aside.wav", speech(1)), "bob_microphone").wait()
            time.sleep(0.3)
            answering.type("answer")
            calling.expect("connected")
            time.sleep(1.5)
    assert np.abs(read_wav(alice.home / "heard.wav")).max() < 0.002
