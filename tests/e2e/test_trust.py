"""New, verified and changed peers, in real calls."""
import json
import tempfile
from pathlib import Path

from calls import call, introduce, listen

FIXTURES = Path(__file__).parent.parent / "fixtures"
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
