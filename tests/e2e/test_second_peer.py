"""The real binary against an implementation that was written from docs/protocol.md."""
import json
import re

import pytest

import second_peer
from calls import call, listen
from second_peer import END, REASON, SUITES, Peer, fingerprint, key_text, unpack

HANG_UP, CHALLENGE_HIGH, PROOF_HIGH = 1, 6, 8


@pytest.mark.parametrize("suite", SUITES[1:])
def test_it_calls_svoice_and_reaches_the_same_words(bob, suite):
    with listen(bob, "--auto-answer", "anyone", "--cipher", suite) as end, Peer() as peer:
        peer.call(end.port, suite)
        connected = end.expect("connected")
        assert connected["words"] == peer.words
        assert connected["fingerprint"] == fingerprint(peer.static.public.data)
        # An echo shows that each end opens the other's packets, here in a later epoch.
        peer.send_voice(2 * 4096 + 5, CHALLENGE_HIGH, 0xabc)
        assert peer.await_note(PROOF_HIGH) == 0xabc
        peer.send_voice(2 * 4096 + 6, HANG_UP)
        end.expect("ended")


def test_svoice_calls_it_through_a_cookie(alice):
    with Peer() as peer, call(alice, peer.address) as end:
        peer.answer()
        assert end.expect("connected")["words"] == peer.words
        end.type("verify second")
        end.expect("verified")
        end.type("hangup")
        peer.await_note(HANG_UP)
        end.finish()
    shown, keys = json.loads(alice.run("id", "--json").stdout), unpack(peer.peer_key_list)
    assert shown["public_key"].startswith(key_text(peer.peer_key_list)[:-7])
    assert shown["fingerprint"] == fingerprint(peer.peer_static)
    assert shown["file_fingerprint"] == fingerprint(keys[2] + keys[3], b"svoice 1 file keys")
    assert json.loads(alice.run("peers", "--json").stdout)["public_key"] == key_text(peer.key_list)


def test_a_wrong_opening_ends_the_call_before_any_words(alice):
    with Peer() as peer, call(alice, peer.address) as end:
        peer.answer(honest=False)
        end.finish(status=5)
    assert "connected" not in [event["event"] for event in end.events]


def test_a_critical_field_is_refused_and_another_version_is_told_ours(bob):
    with listen(bob, "--auto-answer", "anyone") as end, Peer() as peer:
        peer.knock(end.port, "aes-256-gcm", {0xd5: b"from a later release"})
        assert peer.receive_control(END)[REASON] == b"\7"
        peer.send(peer.first_message(version=9))
        assert peer.receive(0xf5) == b"\xf5svc\2" + peer.id


def test_the_manual_has_the_whole_word_list():
    source = second_peer.MANUAL.parent.parent / "src" / "channel" / "words.c"
    assert re.findall(r'"([a-z]+)",', source.read_text()) == second_peer.WORDS
    assert len(set(second_peer.WORDS)) == 256
