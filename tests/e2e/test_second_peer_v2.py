"""The real binary against version 2 of an implementation written from docs/protocol.md."""
import base64
import contextlib
import copy
import hashlib
import itertools
import json
import os
import struct
from pathlib import Path

import pytest
from dissononce.exceptions.decrypt import DecryptFailedException

import openssl_mlkem as mlkem
from calls import call, listen
from second_peer import (CONTENTS_BYTES, PUBLIC_KEY, REASON, SUITES, fingerprint, key_text,
                         loopback_socket, pack, unpack)
from second_peer_v2 import (CALL_MLKEM, CONFIRM, CONTROL, END, FIRST_CONTACT, POLL, PROBE, PROOF,
                            SAVED, SEGMENT, VOICE, Ended, PeerV2, key_hash)

pytestmark = pytest.mark.skipif(not mlkem.is_available(),
                                reason="needs OpenSSL 3.5; SVOICE_OPENSSL can name its program")

HANG_UP, PING, PONG = 1, 3, 4
BROKEN, HUNG_UP, REJECTED = range(3)


def list_in(text):
    return base64.b64decode(text.split(":")[1] + "==")[:-4]


def shown_id(person):
    return json.loads(person.run("id", "--json").stdout)


def key_list_of(person):
    return list_in(shown_id(person)["public_key"])


def pin(person, peer):
    person.run("peers", "add", "second", key_text(peer.key_list), peer.address)


def check_connected(end, peer, is_pinned):
    connected = end.expect("connected")
    assert connected["words"] == peer.words
    assert connected["fingerprint"] == fingerprint(peer.static.public.data)
    assert (connected["protocol"], connected["post_quantum_auth"]) == (2, is_pinned)
    assert connected["peer"] == ("second" if is_pinned else None)
    assert peer.peer_saved_key == (key_hash(peer.key_list) if is_pinned else None)


def check_voice(peer, counters, length=CONTENTS_BYTES):
    """A pong shows that each end opens the other's packets. One that would be late is not sent."""
    ping = length % 8
    for counter in itertools.islice(counters, 500):
        peer.send_voice(counter, PING, ping, length)
        kind, value, _ = peer.receive_voice()
        if (kind, value >> 9) == (PONG, ping):
            return
    pytest.fail("no pong")


@contextlib.contextmanager
def ends_with(reason):
    with pytest.raises(Ended) as ended:
        yield
    assert ended.value.args == (reason,)


@contextlib.contextmanager
def without_mlkem_secret(peer):
    """It still shows the same public key, and holds the X25519 secret."""
    genuine, peer.call_kem = peer.call_kem, mlkem.KeyPair()
    yield
    peer.call_kem = genuine


def has_rung(end):
    return bool({"ringing", "connected"} & {event["event"] for event in end.events})


def types_heard(peer):
    return {datagram[0] for datagram in peer.heard}


def test_openssl_derives_the_same_call_key_from_an_identity(alice):
    shown = shown_id(alice)
    text = next(it for it in Path(shown["path"]).read_text().split() if "secret1:" in it)
    secrets, key_list = unpack(list_in(text)), list_in(shown["public_key"])
    seed = hashlib.shake_256(b"svoice 2 identity" + secrets[1] + secrets[2] + secrets[3]).digest(64)
    assert mlkem.KeyPair(seed).public == unpack(key_list)[CALL_MLKEM]
    assert shown["full_fingerprint"] == key_hash(key_list, b"svoice 2 fingerprint")[:16].hex("-", 2)


@pytest.mark.parametrize("suite", SUITES[1:])
def test_first_contact_with_a_listener(bob, suite):
    with listen(bob, "--auto-answer", "anyone", "--cipher", suite) as end, PeerV2() as peer:
        peer.dial(end.port, FIRST_CONTACT, suite)
        peer.await_answer()
        check_connected(end, peer, is_pinned=False)
        assert (len(peer.reply_message), peer.peer_key_list) == (1256, key_list_of(bob))
        counters = itertools.count(2 * 4096)
        check_voice(peer, counters)
        check_voice(peer, counters, length=201)
        peer.send_voice(next(counters), HANG_UP)
        end.expect("ended")


@pytest.mark.parametrize("suite, replies_in_version_1", [("aes-256-gcm", True), ("ntru", False)])
def test_first_contact_by_a_caller(alice, suite, replies_in_version_1):
    with PeerV2() as peer, call(alice, peer.address, "--cipher", suite) as end:
        if replies_in_version_1:
            peer.reply(peer.receive(0xf1), versions=b"\2\1")
        peer.receive_hello(FIRST_CONTACT)
        peer.send_reply()
        peer.receive_confirm()
        peer.ring()
        end.expect("ringing")
        assert VOICE not in types_heard(peer)
        peer.send_answer()
        check_connected(end, peer, is_pinned=False)
        assert (len(peer.hello), peer.suite) == (1280, suite)
        check_voice(peer, itertools.count())
        end.type("verify second")
        end.expect("verified")
        end.type("hangup")
        while peer.receive_voice()[0] != HANG_UP:
            pass
        end.finish()
    assert peer.peer_key_list == key_list_of(alice)
    saved = json.loads(alice.run("peers", "--json").stdout)
    assert (saved["public_key"], saved["pinned"]) == (key_text(peer.key_list), True)


@pytest.mark.parametrize("is_pinned, flags", [(False, ()), (True, ()), (True, ("--silent",))])
def test_a_saved_listener(bob, is_pinned, flags):
    with PeerV2(pin=key_list_of(bob)) as peer:
        if is_pinned:
            pin(bob, peer)
        with listen(bob, "--auto-answer", "anyone", *flags) as end:
            peer.dial(end.port, SAVED)
            assert len(peer.reply_message) == (2312 if is_pinned else 1208)
            peer.await_answer()
            check_connected(end, peer, is_pinned)
            check_voice(peer, itertools.count())
            peer.send(peer.seal_control(bytes([END, 0]) + pack({REASON: bytes([HUNG_UP])})))
            end.expect("ended")


@pytest.mark.parametrize("pins_the_caller", [False, True])
def test_a_caller_that_saved_it(alice, pins_the_caller):
    with PeerV2(pin=key_list_of(alice) if pins_the_caller else None) as peer:
        pin(alice, peer)
        with call(alice, "second") as end:
            peer.receive_hello(SAVED, cookie=os.urandom(16))
            peer.send_reply()
            peer.receive_confirm()
            peer.ring()
            peer.send_answer()
            check_connected(end, peer, is_pinned=True)
            assert (len(peer.hello), peer.peer_key_list) == (2392, key_list_of(alice))
            check_voice(peer, itertools.count())


def test_a_pinned_caller_meets_the_challenge_of_first_contact(bob):
    with PeerV2() as peer:
        pin(bob, peer)
        with listen(bob, "--auto-answer", "anyone") as end:
            peer.dial(end.port, FIRST_CONTACT)
            peer.respond()
            peer.await_answer()
            check_connected(end, peer, is_pinned=True)


def test_a_caller_meets_its_challenge(alice):
    with PeerV2(pin=key_list_of(alice)) as peer, call(alice, peer.address) as end:
        peer.receive_hello(FIRST_CONTACT)
        peer.send_reply()
        peer.receive_confirm()
        peer.challenge()
        peer.ring()
        peer.send_answer()
        check_connected(end, peer, is_pinned=False)


def test_a_repeated_part_draws_the_same_units_and_nothing_rings(bob):
    with listen(bob, "--auto-answer", "anyone") as end, PeerV2() as peer:
        peer.send_hello(end.port, FIRST_CONTACT)
        parts = [peer.receive_reply_part() for _ in range(3)]
        assert [list(part) for part in parts] == [[0, 1, 2], [3, 4, 5], [6, 7]]
        peer.send_hello_parts([(4, 2)])
        assert peer.receive_reply_part() == {4: parts[1][4], 5: parts[1][5]}
    assert not has_rung(end)


def test_the_stream_holds_what_comes_early_and_repeats_what_was_lost(bob):
    with listen(bob) as end, PeerV2() as peer:
        peer.dial(end.port, FIRST_CONTACT)
        peer.receive_message("ACCEPTED")
        peer.receive_message("RINGING")
        peer.send_packet(SEGMENT, struct.pack(">I", 2) + b"\0")
        while not peer.held_by_peer:
            peer.take_packet()
        assert (peer.acknowledged, peer.held_by_peer) == (0, 0b100)
        peer.send_packet(SEGMENT, struct.pack(">I", 0) + b"\x1d")
        peer.send_packet(SEGMENT, struct.pack(">I", 1) + b"\0")
        peer.sent = 3

        end.expect("ringing")
        end.type("answer")
        number = struct.pack(">I", peer.expected)
        while (lost := peer.open_control(peer.receive(CONTROL)))[10:14] != number:
            pass
        while (again := peer.take_packet())[10:14] != number:
            pass
        assert again[14:] == lost[14:]
        peer.send_packet(POLL)
        assert peer.receive_message("ANSWER") and peer.acknowledged == 3


def test_voice_moves_to_a_new_path_once_that_is_proved(bob):
    with listen(bob, "--auto-answer", "anyone") as end, PeerV2() as peer:
        peer.dial(end.port, FIRST_CONTACT)
        peer.await_answer()
        counters, challenge = itertools.count(), os.urandom(8)
        check_voice(peer, counters)
        peer.send(peer.seal_control(bytes([PROBE]) + challenge))
        while (plain := peer.take_packet())[0] != PROOF:
            pass
        assert plain[1:] == challenge

        with peer.socket:
            peer.socket, peer.heard = loopback_socket(), []
            for counter in itertools.islice(counters, 5):
                peer.send_voice(counter)
            while (plain := peer.take_packet())[0] != PROBE:
                pass
            assert VOICE not in types_heard(peer)
            peer.send(peer.seal_control(bytes([PROOF]) + plain[1:]))
            check_voice(peer, counters)


def test_a_caller_without_the_pinned_mlkem_secret_is_refused_in_version_1(bob):
    with PeerV2() as peer:
        pin(bob, peer)
        with listen(bob, "--auto-answer", "anyone") as end, without_mlkem_secret(peer):
            peer.knock(end.port, "aes-256-gcm", {PUBLIC_KEY: pack({1: peer.static.public.data})})
            assert peer.receive_control(END)[REASON] == bytes([REJECTED])
    assert not has_rung(end)


@pytest.mark.parametrize("responds, reason", [(True, REJECTED), (False, BROKEN)])
def test_a_caller_without_the_pinned_mlkem_secret_fails_the_challenge(bob, responds, reason):
    with PeerV2() as peer:
        pin(bob, peer)
        with listen(bob, "--auto-answer", "anyone") as end, without_mlkem_secret(peer):
            peer.dial(end.port, FIRST_CONTACT)
            with ends_with(reason):
                if responds:
                    peer.respond()
                else:
                    peer.receive_message("CHALLENGE")
                    peer.send_message("PUBLIC_KEY", {PUBLIC_KEY: peer.key_list})
                peer.receive_message("ACCEPTED")
    assert not has_rung(end)


def test_a_caller_without_the_pinned_mlkem_secret_cannot_confirm_even_with_the_id(bob):
    with PeerV2(pin=key_list_of(bob)) as peer:
        pin(bob, peer)
        with listen(bob, "--auto-answer", "anyone") as end:
            peer.send_hello(end.port, SAVED)
            peer.receive_reply()
            impostor = copy.copy(peer)
            impostor.noise, impostor.call_kem = copy.deepcopy(peer.noise), mlkem.KeyPair()
            with pytest.raises(DecryptFailedException):
                impostor.read_reply()
            peer.read_reply()
            impostor.peer_id = peer.peer_id
            impostor.noise.mix_hash(peer.reply_message[32 + 2 * 1104:])
            assert impostor.noise.get_handshake_hash() == peer.noise.get_handshake_hash()
            impostor.send_confirm()
            # The listener takes one CONFIRM, so this connects only if that was refused.
            peer.send_confirm()
            peer.await_answer()
            check_connected(end, peer, is_pinned=True)


@pytest.mark.parametrize("version", [1, 2])
def test_a_listener_without_the_pinned_mlkem_secret_gets_no_confirm(alice, version):
    """It is called by an address that is not saved, so only its REPLY shows who it claims to be."""
    with PeerV2() as peer:
        alice.run("peers", "add", "second", key_text(peer.key_list))
        with call(alice, peer.address) as end:
            with without_mlkem_secret(peer):
                if version == 1:
                    peer.reply(peer.receive(0xf1))
                else:
                    peer.receive_hello(FIRST_CONTACT)
                    peer.send_reply()
                peer.receive_hello(SAVED)
                with pytest.raises(DecryptFailedException):
                    peer.send_reply()
            assert CONFIRM not in types_heard(peer)
            # The dial goes on, and takes the holder of both secrets.
            peer.start(SAVED, peer.peer_id, is_caller=False)
            peer.send_reply()
            peer.receive_confirm()
            peer.ring()
            peer.send_answer()
            check_connected(end, peer, is_pinned=True)


def test_a_listener_without_the_pinned_mlkem_secret_cannot_ask_for_version_1(alice):
    with PeerV2() as peer:
        pin(alice, peer)
        with call(alice, "second") as end, without_mlkem_secret(peer):
            peer.receive_hello(SAVED)
            with pytest.raises(DecryptFailedException):
                peer.send_reply()
            peer.send(b"\xf5svc\1" + peer.peer_id)
            end.expect("warning")
            for _ in range(4):
                peer.receive(SAVED)
            end.type("hangup")
            end.expect("ended")
    assert {datagram[:5] for datagram in peer.heard} == {b"\xf1svc\2"}
    assert not has_rung(end)
