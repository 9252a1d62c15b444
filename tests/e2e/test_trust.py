"""New, verified and changed peers, in real calls."""
import ctypes
import json
import os
import signal
import tempfile
import time
from pathlib import Path

import pytest

from calls import await_that, call, introduce, listen
from relay import Relay
from test_keys import fields_of, key_text, pack

FIXTURES = Path(__file__).parent.parent / "fixtures"
LANDLOCK_CREATE_RULESET = 444
ANYONE = ("--auto-answer", "anyone")
BRIEFLY = ("--duration", "0.05")


def saved(person):
    return person.run("peers").stdout


def meet(alice, answering, *words):
    """A first call, in which each verifies the other."""
    with call(alice, answering.address, *words) as calling:
        assert calling.expect("connected")["trust"] == "new"
        assert answering.expect("connected")["trust"] == "new"
        calling.type("verify bob")
        answering.type("verify alice")
        answering.expect("verified")
        return calling.expect("verified")


def test_a_verified_peer_can_be_called_by_name_and_sent_files(alice, bob):
    with listen(bob, *ANYONE) as answering:
        assert meet(alice, answering)["saved"]
        connected = call(alice, "bob", *BRIEFLY).finish().last("connected")
        assert (connected["peer"], connected["trust"]) == ("bob", "verified")
        assert connected["fingerprint"] == json.loads(bob.run("id", "--json").stdout)["fingerprint"]
        assert answering.expect("connected")["peer"] == "alice"
    (alice.home / "note").write_text("for Bob")
    alice.run("encrypt", "note", "-r", "bob", "-o", bob.home / "note.svx")
    assert bob.run("decrypt", "note.svx", "-o", "-").stdout == "for Bob"


def test_a_peer_who_only_called_gets_an_address_at_the_first_call_back(alice, bob):
    introduce(alice, "bob", bob)
    alice.run("peers", "add", "old", FIXTURES / "keys-v1" / "ada.pub")
    assert "old@HOST" in alice.run("call", "old", status=2).stderr
    with listen(bob, *ANYONE) as answering:
        call(alice, f"bob@{answering.address}", *BRIEFLY).finish()
        assert call(alice, "bob", *BRIEFLY).finish().last("connected")["peer"] == "bob"


def test_no_save_leaves_no_record(alice, bob):
    with listen(bob, *ANYONE) as answering:
        assert not meet(alice, answering, "--no-save")["saved"]
    assert "bob" not in saved(alice) and "alice" in saved(bob)


def test_another_key_is_refused_by_name_and_flagged_by_address(alice, bob, carol):
    with listen(carol, *ANYONE) as impostor:
        introduce(alice, "bob", bob, impostor.address)
        refused = call(alice, "bob").finish(5)
        assert "KEY HAS CHANGED" in refused.log and "svoice peers remove bob" in refused.log
        assert [event["event"] for event in impostor.events] == ["listening"]

        with call(alice, impostor.address) as calling:
            assert calling.expect("connected")["trust"] == "changed"
            assert "not the one saved for bob" in calling.log
            calling.type("verify bob")
            calling.expect("error")


def test_a_new_contact_draws_no_warning(alice, bob, carol):
    introduce(alice, "bob", bob, "127.0.0.1:9")
    with listen(carol, *ANYONE) as answering:
        assert "warning" not in call(alice, answering.address, *BRIEFLY).finish().log


def test_a_damaged_key_is_never_dialled_as_a_host(alice, bob):
    introduce(alice, "localhost", bob, "127.0.0.1:9")
    peers = alice.config / "peers"
    peers.write_text(peers.read_text().rstrip()[:-40] + "\n")
    assert "cannot check the key" in alice.run("call", "localhost", status=1).stderr


def test_only_the_named_are_answered_without_asking(alice, bob, carol):
    introduce(bob, "alice", alice)
    introduce(bob, "al", carol)
    with listen(bob, "--auto-answer", "Alice") as answering:
        call(alice, answering.address, *BRIEFLY).finish().last("connected")
        answering.expect("summary")
        with call(carol, answering.address) as calling:
            assert answering.expect("ringing")["peer"] == "al"
            answering.type("hangup")
            assert calling.finish(4).last("ended")["reason"] == "declined"


def test_any_name_of_a_key_serves_for_auto_answer(alice, bob):
    introduce(bob, "alice", alice)
    introduce(bob, "door", alice)
    with listen(bob, "--auto-answer", "door") as answering:
        with call(alice, answering.address):
            assert answering.expect("connected")["peer"] == "alice"


def test_a_confined_listener_can_save_its_first_peer(alice, bob):
    """Its folder is not there yet, nor under /tmp, where it may always write."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as elsewhere:
        bob.env["XDG_CONFIG_HOME"] = elsewhere
        with listen(bob, *ANYONE, "-i", "second") as answering:
            meet(alice, answering)
        assert "alice" in saved(bob)


def test_another_identity_is_another_person(alice, bob):
    with listen(bob, *ANYONE) as answering:
        meet(alice, answering)
        call(alice, "bob", "-i", "second", *BRIEFLY).finish()
        assert answering.expect("connected")["trust"] == "new"


def test_a_key_file_with_another_s_file_keys_is_caught_and_mended(alice, bob, carol):
    his, hers = (fields_of(person.run("id", "--export").stdout) for person in (bob, carol))
    alice.run("peers", "add", "bob", key_text(pack({1: his[1], 2: hers[2], 3: hers[3]})))
    before = (alice.config / "peers").read_text()
    with listen(bob, *ANYONE) as answering, call(alice, answering.address) as calling:
        assert calling.expect("connected")["keys"] == "conflict"
        assert await_that(lambda: "ARE NOT THEIRS" in calling.log)
        assert (alice.config / "peers").read_text().split()[-1] == before.split()[-1]
        calling.type("verify bob")
        calling.expect("verified")
    (alice.home / "note").write_text("for Bob")
    alice.run("encrypt", "note", "-r", "bob")
    assert bob.run("decrypt", alice.home / "note.svx", "-o", "-").stdout == "for Bob"
    carol.run("decrypt", alice.home / "note.svx", "-o", "-", status=5)


def test_a_peer_saved_by_the_first_release_is_pinned_by_the_words(alice, bob):
    his = fields_of(bob.run("id", "--export").stdout)
    with listen(bob, *ANYONE) as answering:
        alice.run("peers", "add", "bob", key_text(pack({kind: his[kind] for kind in (1, 2, 3)})),
                  answering.address)
        with call(alice, "bob") as calling:
            first = calling.expect("connected")
            assert (first["keys"], first["protocol"], first["post_quantum_auth"]) == (
                "newer", 2, False)
            calling.type("verify bob")
            calling.expect("verified")
        second = call(alice, "bob", *BRIEFLY).finish().last("connected")
        assert (second["keys"], second["post_quantum_auth"]) == ("agree", True)


def test_a_stranger_s_ring_gives_way_to_a_saved_peer(alice, bob, carol):
    introduce(bob, "mum", alice)
    with listen(bob, "--auto-answer", "mum") as answering, \
         call(carol, answering.address) as stranger:
        stranger.expect("ringing")
        with call(alice, answering.address):
            assert answering.expect("connected")["peer"] == "mum"
        assert stranger.finish(4).last("ended")["reason"] == "busy"


def test_a_stranger_does_not_replace_a_saved_peer_who_pauses(alice, bob, carol):
    introduce(bob, "mum", alice)
    with listen(bob, *ANYONE) as answering, call(alice, answering.address) as mum:
        answering.expect("connected")
        mum.process.send_signal(signal.SIGSTOP)
        assert not answering.expect("flow")["hearing"]
        time.sleep(0.3)
        assert call(carol, answering.address).finish(4).last("ended")["reason"] == "busy"
        mum.process.send_signal(signal.SIGCONT)
        assert answering.expect("flow")["hearing"]


def test_a_saved_caller_who_is_turned_away_is_named(alice, bob, carol):
    with listen(bob, *ANYONE) as answering, call(carol, answering.address):
        answering.expect("connected")
        introduce(bob, "mum", alice)
        call(alice, answering.address).finish(4)
        assert answering.expect("turned_away")["peer"] == "mum"
        assert await_that(lambda: "Turned away a call from mum" in answering.log)


def test_a_silent_listener_answers_only_those_who_have_its_key(alice, bob, carol):
    with listen(bob, *ANYONE, "--silent") as answering, Relay(answering.port) as relay:
        replies = []
        relay.homeward = lambda datagram: replies.append(datagram) or [datagram]
        with call(carol, relay.address):
            await_that(lambda: len(relay.sent) >= 3)
        assert not replies
        introduce(alice, "bob", bob, relay.address)
        assert call(alice, "bob", *BRIEFLY).finish().last("connected")["post_quantum_auth"]


@pytest.mark.skipif(ctypes.CDLL(None).syscall(LANDLOCK_CREATE_RULESET, None, 0, 1) < 0,
                    reason="this kernel has no Landlock")
def test_a_listener_cannot_be_led_to_write_elsewhere(alice, bob):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as elsewhere, \
         listen(bob, *ANYONE) as answering, call(alice, answering.address):
        (bob.config / "peers").symlink_to(f"{elsewhere}/victim")
        answering.expect("connected")
        answering.type("verify alice")
        assert "Permission denied" in answering.expect("error")["message"]
        assert not os.listdir(elsewhere)
