"""Calls over links that misbehave."""
import random
import socket
import time

import numpy as np
import pytest

from calls import call, likeness, listen, lost_nothing, read_wav, speech, write_wav
from relay import Relay, bound_socket

ANYONE = ("--auto-answer", "anyone")
BRIEFLY = ("--duration", "0.05")


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as udp:
            udp.bind(("::1", 0))
    except OSError:
        return False
    return True


@pytest.mark.skipif(not has_ipv6(), reason="no IPv6 on loopback")
def test_ipv6_with_brackets(alice, bob):
    with listen(bob, *ANYONE, at="[::1]:0") as answering:
        assert f"svoice call '[::1]:{answering.port}'" in answering.log
        calling = call(alice, f"[::1]:{answering.port}", *BRIEFLY).finish()
        assert calling.last("connected")["wire_kbit_per_s"] == pytest.approx(58.31, abs=0.01)


def test_a_name_is_resolved(alice, bob):
    with listen(bob, *ANYONE) as answering:
        call(alice, f"localhost:{answering.port}", *BRIEFLY).finish().last("connected")


def test_the_caller_may_start_before_the_listener(alice, bob):
    with Relay(9) as relay:
        relay.outward = lambda datagram: []
        with call(alice, relay.address, *BRIEFLY) as calling:
            while not relay.sent:
                assert calling.process.poll() is None
                time.sleep(0.01)
            with listen(bob, *ANYONE) as answering:
                relay.listener = ("127.0.0.1", answering.port)
                relay.outward = lambda datagram: [datagram]
                calling.finish().last("connected")


def test_nobody_answers(alice):
    with bound_socket() as deaf:
        log = call(alice, f"127.0.0.1:{deaf.getsockname()[1]}").finish(4).log
    assert "does not answer" in log and "firewall" in log


def test_damaged_replayed_and_random_datagrams_are_counted_and_harmless(alice, bob):
    dice, said = random.Random(1), speech(2)

    def with_junk(datagram):
        altered = datagram[:-1] + bytes([datagram[-1] ^ 1])
        return [datagram[:dice.randrange(len(datagram))], altered, datagram, datagram,
                dice.randbytes(dice.randrange(1500))]

    with listen(bob, *ANYONE, "--once", "--output", "heard.wav") as answering, \
         Relay(answering.port) as relay:
        with call(alice, relay.address, "--input", write_wav(alice.home / "a.wav", said)) as end:
            end.expect("connected")
            relay.outward = with_junk
            end.finish()
        summary = answering.finish().last("summary")
    assert likeness(said, read_wav(bob.home / "heard.wav")) > 0.85
    assert lost_nothing(answering, end)
    for kind in "malformed", "forged", "replayed":
        assert summary[f"dropped_{kind}"] > 20


def test_speech_survives_a_simulated_bad_link(alice, bob):
    said = speech(4)
    with listen(bob, *ANYONE, "--once", "--output", "heard.wav") as answering:
        call(alice, answering.address, "--input", write_wav(alice.home / "a.wav", said),
             "--simulate", "loss=10,delay=30,jitter=5,seed=3").finish()
        assert 3 < answering.finish().last("summary")["loss_percent"] < 25
    assert likeness(said, read_wav(bob.home / "heard.wav")) > 0.75


def test_speech_silence_and_mute_look_alike_on_the_wire(alice, bob):
    sound = np.concatenate([speech(1), np.zeros(48000), speech(30)])
    with listen(bob, *ANYONE) as answering, Relay(answering.port) as relay, \
         call(alice, relay.address, "--input", write_wav(alice.home / "a.wav", sound)) as calling:
        calling.expect("connected")
        time.sleep(2)
        calling.type("mute")
        time.sleep(1)
        calling.type("hangup")
        sent = calling.finish().last("summary")["packets_sent"]
        sizes = [len(datagram) for _, datagram in relay.sent]
    voice = sizes[sizes.index(116):]
    assert voice.count(116) == sent
    assert len(voice) - sent <= 2  # the last of the set-up may cross the first frames
    assert set(voice[20:]) == {116}


def test_both_ends_say_which_direction_is_blocked(alice, bob):
    with listen(bob, *ANYONE) as answering, Relay(answering.port) as relay, \
         call(alice, relay.address) as calling:
        calling.expect("connected")
        relay.outward = lambda datagram: []
        assert not answering.expect("flow")["hearing"]
        while calling.expect("flow")["heard"]:
            continue
        assert "they cannot hear you" in calling.log and "you cannot hear them" in answering.log
        relay.outward = lambda datagram: [datagram]
        while not calling.expect("flow")["heard"]:
            continue


def test_the_call_follows_a_caller_who_moves(alice, bob):
    with listen(bob, *ANYONE, "--once") as answering, Relay(answering.port) as relay, \
         call(alice, relay.address) as calling:
        calling.expect("connected")
        relay.move()
        assert answering.expect("moved")["address"].startswith("127.0.0.2:")
        answering.type("hangup")
        assert calling.finish().last("ended")["reason"] == "peer_hung_up"
