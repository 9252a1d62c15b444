"""Voice messages, left on a real server: svoice send and svoice inbox."""
import fcntl
import hashlib
import hmac
import json
import os
import pathlib
import shutil
import signal

import pytest

import svx
from calls import await_that, listen
from plain_xwing import X25519Key
from servers import HAS_MOSQUITTO, Client, read_packet, serve, split_publication
from sounds import likeness, read_wav, vowels, wav_bytes
from test_files_terminal import Terminal

pytestmark = pytest.mark.skipif(not HAS_MOSQUITTO, reason="mosquitto is not installed")

SPEECH = vowels(0.5)
FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures" / "files"


class Meeting:
    """Carol's server, and Alice and Bob, who have saved each other with it."""

    def __init__(self, alice, bob, carol):
        self.alice, self.bob, self.carol, self.server = alice, bob, carol, serve(carol)
        for person, other in (alice, bob), (bob, alice):
            person.run("peers", "add", other.home.name, other.run("id", "--export").stdout.strip(),
                       "--server", self.server.name)
            (person.home / "a.wav").write_bytes(wav_bytes(SPEECH))

    def restart(self, forgets=False):
        self.server.stop()
        if forgets:
            next((self.carol.config / "server").glob("*.db")).unlink()
        self.server = serve(self.carol, self.server.name.split("/")[0])

    def topic(self, sender, purpose, number=0):
        """As docs/protocol.md derives it."""
        first, second = (X25519Key(svx.key_list((it.config / "identity").read_text())[1])
                         for it in (sender, self.bob if sender is self.alice else self.alice))
        key = svx.HKDF(svx.hashes.SHA256(), 32, b"svoice topics 1", b"127.0.0.1").derive(
            first.agree(second.public))
        return "sv/" + hmac.digest(key, first.public + number.to_bytes(4, "big") + purpose.encode(),
                                   "sha256")[:16].hex()

    def retained(self, topic):
        with Client(self.server.address) as client:
            client.subscribe(topic)
            return split_publication(*read_packet(client.socket)[1:])[1]

    def retain(self, topic, payload):
        with Client(self.server.address) as client:
            assert client.publish(topic, payload, retain_seconds=600) in (0, 0x10)


@pytest.fixture
def meeting(alice, bob, carol):
    meeting = Meeting(alice, bob, carol)
    yield meeting
    meeting.server.stop()


def events(person, *words, **options):
    return list(map(json.loads, person.run(*words, "--json", **options).stdout.splitlines()))


def await_server(listener):
    """Until then no notice reaches it, and a sender waits for no receipt."""
    await_that(lambda: any(it["event"] == "server" and it["connected"] for it in listener.events))


def test_a_message_survives_a_restart_and_arrives_once_and_whole(alice, bob, meeting):
    speech = vowels(20, 8000)  # two parts
    (alice.home / "a.wav").write_bytes(wav_bytes(speech, 8000))
    [sent] = events(alice, "send", "bob", "a.wav")
    assert (sent["peer"], sent["delivered"]) == ("bob", False)
    meeting.restart()
    assert "to bob: waiting" in alice.run("inbox").stdout
    [message] = events(bob, "inbox")
    assert (message["event"], message["peer"], message["seconds"], message["new"]) == \
        ("message", "alice", 20, True)
    assert pathlib.Path(message["file"]).read_bytes() == pathlib.Path(sent["file"]).read_bytes()
    bob.run("decrypt", "--from", "alice", message["file"], "-o", "out.wav")
    assert likeness(read_wav(bob.home / "out.wav"), vowels(20)) > 0.85
    assert events(bob, "inbox") == [{**message, "new": False}]
    assert "to bob: arrived" in alice.run("inbox").stdout
    assert not events(alice, "inbox") and not list((alice.config / "messages/outbox").iterdir())


def test_a_listener_fetches_what_waits_and_what_comes(alice, bob, meeting):
    alice.run("send", "bob", "a.wav")
    with listen(alice) as sending, listen(bob) as answering:
        assert answering.expect("message")["peer"] == "alice"
        assert sending.expect("sent")["delivered"]
        await_server(answering)
        assert events(alice, "send", "bob", "a.wav")[0]["delivered"]
        message = answering.expect("message")
    assert message["seconds"] == 0.5
    assert message["file"] in [it["file"] for it in events(bob, "inbox") if it["new"]]


def test_a_stored_message_and_its_offer_are_still_taken(alice, bob, meeting):
    for person, name in (alice, "sender"), (bob, "identity"):
        shutil.copy(FIXTURES / name, person.config / "identity")
    bob.run("peers", "add", "ada", alice.run("id", "--export").stdout.strip(), "--server",
            meeting.server.name)
    data = (FIXTURES / "message.svx").read_bytes()
    meeting.retain(meeting.topic(alice, f"message {hashlib.sha256(data).hexdigest()[:32]}"), data)
    meeting.retain(meeting.topic(alice, "offers"), (FIXTURES / "offers").read_bytes())
    assert [(it["peer"], it["seconds"]) for it in events(bob, "inbox")] == [("ada", 0.5)]


def test_a_replayed_message_is_not_shown_again(alice, bob, meeting):
    [sent] = events(alice, "send", "bob", "a.wav")
    topics = meeting.topic(alice, "offers"), meeting.topic(alice, f"message {sent['id']}")
    recorded = {topic: meeting.retained(topic) for topic in topics}
    assert hashlib.sha256(recorded[topics[1]]).hexdigest().startswith(sent["id"])
    [message] = events(bob, "inbox")
    pathlib.Path(message["file"]).unlink()
    meeting.restart(forgets=True)
    for topic, payload in recorded.items():
        meeting.retain(topic, payload)
    assert events(bob, "inbox") == []
    assert events(alice, "inbox")[0]["delivered"]


def test_a_server_that_loses_or_alters_a_message_only_delays_it(alice, bob, meeting):
    [sent] = events(alice, "send", "bob", "a.wav")
    part, offers = meeting.topic(alice, f"message {sent['id']}"), meeting.topic(alice, "offers")
    meeting.retain(part, meeting.retained(part)[::-1])
    assert "lost or changed part" in bob.run("inbox").stderr
    meeting.retain(meeting.topic(bob, "receipts"), meeting.retained(offers))
    assert not events(alice, "inbox")[0]["delivered"]
    meeting.restart(forgets=True)
    assert events(bob, "inbox") == []
    alice.run("inbox")
    assert len(events(bob, "inbox")) == 1


def test_two_machines_of_one_sender_do_not_undo_each_other(alice, bob, meeting):
    alice.run("send", "bob", "a.wav")
    shutil.rmtree(alice.config / "messages")
    alice.run("send", "bob", "--device", "none", "--duration", "0.2")
    assert sorted(message["seconds"] for message in events(bob, "inbox")) == [0.2, 0.5]


def test_the_limits_are_refused_clearly(alice, bob, meeting):
    (alice.home / "long.wav").write_bytes(wav_bytes(vowels(1, 8000), 8000)[:40] + b"\xff" * 4
                                          + bytes(16000 * 601))
    assert "the limit is 10 minutes" in alice.run("send", "bob", "long.wav", status=1).stderr
    waiting = pathlib.Path(events(alice, "send", "bob", "a.wav")[0]["file"])
    for number in range(15):
        waiting.with_name(f"{waiting.name[:17]}{number:032x}.svx").touch()
    assert "16 messages are already waiting" in alice.run("send", "bob", "a.wav", status=1).stderr
    bob.run("inbox")
    alice.run("send", "bob", "a.wav")


def test_mistakes_and_a_server_that_is_down_are_explained(alice, bob, meeting):
    assert "not a saved peer" in alice.run("send", "carol", "a.wav", status=2).stderr
    assert "share none" in alice.run("send", "bob", "a.wav", "--server", "none", status=2).stderr
    assert "no terminal" in alice.run("send", "bob", status=2).stderr
    meeting.server.stop()
    assert "cannot reach" in alice.run("send", "bob", "a.wav", status=4).stderr
    assert "is kept" in alice.run("send", "bob", "--device", "none", "--duration", "0.1",
                                  status=4).stderr
    assert "is kept" in alice.run("send", "bob", "/dev/stdin", input=wav_bytes(SPEECH), text=False,
                                  status=4).stderr.decode()
    assert len(events(alice, "inbox", status=4)) == 2
    meeting.server = serve(meeting.carol, meeting.server.name.split("/")[0])
    alice.run("inbox")
    assert sorted(message["seconds"] for message in events(bob, "inbox")) == [0.1, 0.5]


def test_a_message_is_recorded_played_and_deleted_at_a_terminal(alice, bob, meeting):
    with Terminal(alice, "send", "bob", "--device", "none") as terminal:
        terminal.answer("0:00 [", "\r")
        terminal.ends(0, "waiting on the server for bob")
    with Terminal(bob, "inbox", "--device", "none") as terminal:
        assert terminal.shows("from alice  (new)")
        terminal.answer("Enter plays", "\r")
        assert terminal.shows("Playing")
        terminal.answer("Enter quits: ", "d1\r")
        terminal.answer("Deleted message 1", "\r")
        terminal.ends(0, "quits")
    assert events(bob, "inbox") == []


def test_an_unanswered_call_offers_to_leave_a_message(alice, bob, meeting):
    with listen(bob) as answering, \
         Terminal(alice, "call", f"bob@{answering.address}", "--device", "none") as terminal:
        answering.expect("ringing")
        answering.type("decline")
        await_server(answering)
        terminal.answer("Leave a message for bob?", "y\r")
        terminal.answer("0:00 [", "\r")
        terminal.ends(4, "has reached bob")
        assert answering.expect("message")["peer"] == "alice"


def test_a_message_is_kept_at_once_while_another_svoice_waits_for_a_server(alice, bob, meeting):
    alice.run("inbox")
    outbox = alice.config / "messages/outbox"
    lock = os.open(outbox, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with Terminal(alice, "send", "bob", "--device", "none", "--duration", "0.1") as terminal:
        await_that(lambda: list(outbox.iterdir()))
        os.close(lock)
        terminal.ends(0, "waiting on the server for bob")


def test_send_tells_of_arrival_though_another_svoice_did_the_work(alice, bob, meeting):
    alice.run("inbox")
    outbox = alice.config / "messages/outbox"
    lock = os.open(outbox, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with Terminal(alice, "send", "bob", "a.wav") as terminal, listen(bob):
        await_that(lambda: list(outbox.iterdir()))
        terminal.process.send_signal(signal.SIGSTOP)
        os.waitpid(terminal.process.pid, os.WUNTRACED)
        os.close(lock)
        with listen(alice) as sending:
            assert sending.expect("sent")["delivered"]
        terminal.process.send_signal(signal.SIGCONT)
        terminal.ends(0, "has reached bob")


def test_nothing_is_recorded_that_cannot_be_kept(alice, meeting):
    (alice.config / "messages").symlink_to("on/a/disk/that/is/not/mounted")
    said = alice.run("send", "bob", "--device", "none", "--duration", "0.1", status=1).stderr
    assert "cannot create" in said and "Recording" not in said


def test_a_message_for_a_key_that_is_no_longer_saved_is_not_passed_over(alice, meeting):
    alice.run("send", "bob", "a.wav")
    alice.run("peers", "remove", "bob")
    assert "1 of your messages cannot be sent" in alice.run("inbox").stderr


def test_inbox_makes_no_identity(alice):
    assert "no identity" in alice.run("inbox", "-i", "mistyped", status=5).stderr
    assert not list(alice.home.iterdir())
