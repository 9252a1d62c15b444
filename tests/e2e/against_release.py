"""This svoice with the first release, which scripts/check-release builds: what was written against
that release keeps working, and what was stored with it opens."""
import contextlib
import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

import homes as world
from calls import End, call, likeness, listen, read_wav, speech, write_wav
from people import SVOICE, Person

RELEASE = os.environ["SVOICE_RELEASE"]
FIXTURES = Path(__file__).parent.parent / "fixtures"
FILE_SUITES = ["aes-256-gcm", "aes-128-cbc", "aes-128-ctr", "speedy-7-192"]
CALL_SUITES = FILE_SUITES + ["ntru", "rsa-2048", "rsa-1024"]
ANYONE = ("--auto-answer", "anyone")
HERS, HIS = speech(1.2, 1), speech(4, 2)
SAME_SPEECH = 0.5  # MELP scores 0.9, or 0.65 on a busy machine; the other voice 0.4 at most


@pytest.fixture
def old(tmp_path):
    return Person(tmp_path / "old", RELEASE)


@pytest.fixture
def new(tmp_path):
    return Person(tmp_path / "new")


@pytest.fixture(params=["old-to-new", "new-to-old"])
def pair(request, old, new):
    return (old, new) if request.param == "old-to-new" else (new, old)


def objects(person, *words, **options):
    return list(map(json.loads, person.run(*words, "--json", **options).stdout.splitlines()))


def introduce(person, name, other, *words):
    person.run("peers", "add", name, other.run("id", "--export").stdout.strip(), *words)


def speaks(person, sound, tag=""):
    said = write_wav(person.home / f"said{tag}.wav", sound)
    return "--input", said, "--output", f"heard{tag}.wav"


def assert_heard_both_ways(caller, calling, listener, answering, tag=""):
    calling.finish()
    answering.finish()
    assert calling.last("connected")["words"] == answering.last("connected")["words"]
    for person, theirs, own in (listener, HERS, HIS), (caller, HIS, HERS):
        heard = read_wav(person.home / f"heard{tag}.wav")
        assert likeness(theirs[:len(HERS)], heard) > SAME_SPEECH > likeness(own[:len(HERS)], heard)


def assert_keeps_shape(now, before, where):
    """Every key is still there, with a value of the same kind."""
    if isinstance(before, dict):
        for key, value in before.items():
            assert key in now, f"{where} has lost {key}"
            assert_keeps_shape(now[key], value, f"{where}.{key}")
    elif isinstance(before, list):
        assert isinstance(now, list), where
        for item in now[:1] if before else []:
            assert_keeps_shape(item, before[0], where)
    elif now is not None and before is not None:
        assert type(now) is type(before) or {type(now), type(before)} == {int, float}, where


@pytest.mark.parametrize("suite", CALL_SUITES)
def test_calls_with_every_suite_and_codec(pair, suite):
    caller, listener = pair
    with contextlib.ExitStack() as stack:
        ends = {}
        for codec in "opus", "melp":
            answering = stack.enter_context(
                listen(listener, "--once", *ANYONE, "--cipher", suite,
                       *speaks(listener, HIS, codec)))
            ends[codec] = answering, stack.enter_context(
                call(caller, answering.address, "--cipher", suite, "--codec", codec,
                     *speaks(caller, HERS, codec)))
        for codec, (answering, calling) in ends.items():
            assert_heard_both_ways(caller, calling, listener, answering, codec)
            for end in calling, answering:
                terms = end.last("connected")
                assert (terms["cipher"], terms["codec"]) == (suite, codec)


def test_saved_peers_call_with_several_frames_in_a_packet(pair):
    caller, listener = pair
    introduce(listener, "ada", caller)
    with listen(listener, "--once", "--auto-answer", "ada", *speaks(listener, HIS)) as answering:
        introduce(caller, "bob", listener, answering.address)
        with call(caller, "bob", "--bitrate", "16", "--frames-per-packet", "3",
                  *speaks(caller, HERS)) as calling:
            assert_heard_both_ways(caller, calling, listener, answering)
    for end, name in (calling, "bob"), (answering, "ada"):
        party = end.last("connected")
        assert (party["peer"], party["trust"], party["frames_per_packet"]) == (name, "verified", 3)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    if world.why_impossible():
        pytest.skip(world.why_impossible())
    with world.Homes(tmp_path_factory.mktemp("coturn")) as both:
        yield both


def test_an_invitation(pair, homes):
    caller, inviter = pair
    via = "--via", f"stun:{world.SERVER}"
    with End(inviter, "listen", "--invite", *via, *speaks(inviter, HIS),
             prefix=homes.inside("b")) as inviting, \
         call(caller, inviting.expect("invite")["code"], *via, *speaks(caller, HERS),
              prefix=homes.inside("a")) as calling:
        inviting.type("reply " + calling.expect("reply")["code"])
        assert_heard_both_ways(caller, calling, inviter, inviting)
    assert calling.last("path")["path"] == inviting.last("path")["path"] == "punched"


def test_files_with_every_suite_and_codec(pair):
    writer, reader = pair
    introduce(writer, "bob", reader)
    data, sealed = random.Random(1).randbytes(200_000), reader.home / "sealed"
    for suite in FILE_SUITES:
        writer.run("encrypt", "-r", "bob", "--cipher", suite, "--force", "-o", sealed, input=data,
                   text=False)
        assert reader.run("decrypt", sealed, "-o", "-", text=False).stdout == data
    for codec in "opus", "melp":
        writer.run("encrypt", "-r", "bob", "--codec", codec, "--force", "-o", sealed,
                   write_wav(writer.home / "said.wav", HERS))
        reader.run("decrypt", sealed, "--force", "-o", "heard.wav")
        assert likeness(HERS, read_wav(reader.home / "heard.wav")) > SAME_SPEECH


def test_files_for_a_passphrase_and_for_rsa(pair):
    writer, reader = pair
    secret, rsa = writer.home / "secret", FIXTURES / "files" / "rsa.pem"
    # The release took accents as they were stored; this svoice writes them composed.
    secret.write_text("Jose\u0301's long phrase" if writer.program == RELEASE else "Jos\u00e9's")
    for sealing, opening in [(("--passphrase-file", secret),) * 2, (("-r", rsa), ("-i", rsa))]:
        sealed = writer.run("encrypt", *sealing, input=b"data", text=False).stdout
        assert reader.run("decrypt", *opening, input=sealed, text=False).stdout == b"data"


def test_each_reads_the_others_identity_and_peer_list(pair, tmp_path):
    writer, reader = pair
    friend = Person(tmp_path / "friend", writer.program)
    introduce(writer, "Zoë", friend, "[2001:db8::7]:9000")
    introduce(writer, "O'Brien", reader, *["--server", "example.org/" + "ab" * 20]
              * (writer.program == SVOICE))
    expected = objects(writer, "id") + objects(writer, "peers")
    shutil.rmtree(reader.config)
    shutil.copytree(writer.config, reader.config)
    found = objects(reader, "id") + objects(reader, "peers")
    for key in "fingerprint", "file_fingerprint", "name", "address":
        assert [each.get(key) for each in found] == [each.get(key) for each in expected]


def test_two_copies_of_an_old_identity_upgrade_alike_and_stay_as_they_were(old, new, tmp_path):
    sealed = old.run("encrypt", input=b"data", text=False).stdout
    other = Person(tmp_path / "other")
    for person in new, other:
        shutil.copytree(old.config, person.config)
        assert person.run("decrypt", input=sealed, text=False).stdout == b"data"
    key = new.run("id", "--export").stdout
    assert key == other.run("id", "--export").stdout != old.run("id", "--export").stdout
    assert (new.config / "identity").read_bytes() == (old.config / "identity").read_bytes()


def test_the_release_keeps_a_pin_and_a_server_when_it_saves_someone_else(old, new):
    introduce(new, "ada", new, "--server", "example.org")
    shutil.copytree(new.config, old.config)
    old.run("peers", "add", "other", FIXTURES / "keys-v1" / "ada.pub")
    shutil.copy(old.config / "peers", new.config)
    ada = objects(new, "peers")[0]
    assert (ada["pinned"], ada["server"]) == (True, "example.org")


def flags(person):
    """Each form of each option of each command, and whether it takes a value."""
    listing = person.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return {(command, form, bool(value))
            for command in re.findall(r"^  (\S+)", listing, re.M)
            for *forms, value in re.findall(r"^  (?:(-\w),|   ) (--\S+) (\S*)",
                                            person.run(command, "--help").stdout, re.M)
            for form in forms if form}


def test_every_flag_is_still_there(old, new):
    before = flags(old)
    assert ("decrypt", "-o", True) in before and ("listen", "--once", False) in before
    assert before - flags(new) == set()


# A script: each step with its exit status, run in order in one folder.
SCRIPT = [
    (5, "decrypt --check files/opus.svx"),
    (0, "id"),
    (0, "peers add ada keys-v1/ada.pub 127.0.0.1:9"),
    (0, "peers list"),
    (1, "peers add bob said.wav"),
    (2, "peers add anyone keys-v1/ada.pub"),
    (1, "peers remove bob"),
    (0, "peers remove ada"),
    (5, "id -i keys-v1/ada.pub"),
    (0, "encrypt said.wav"),
    (1, "encrypt said.wav"),
    (0, "encrypt said.wav --force --codec opus --bitrate 12"),
    (1, "encrypt missing.wav"),
    (1, "encrypt said.wav -r nobody -o x.svx"),
    (2, "encrypt said.wav --cipher ntru -o x.svx"),
    (2, "encrypt said.wav -p -o x.svx"),
    (0, "decrypt said.wav.svx -o again.wav"),
    (0, "decrypt --check -i files/identity files/aes-256-gcm.svx files/melp.svx"),
    (0, "decrypt --play --device none said.wav.svx"),
    (1, "decrypt said.wav -o x.wav"),
    (5, "decrypt --check files/opus.svx"),
    (5, "decrypt --check -i files/identity cut.svx"),
    (0, "devices --test --device none --duration 0.5"),
    (0, "latency --duration 1"),
    (0, "bench --check sha-256"),
    (0, "bench sha-256"),
    (2, "bench nothing"),
    (2, "call"),
    (2, "call 127.0.0.1:99999 --device none"),
    (2, "call nobody@127.0.0.1:9 --device none"),
    (2, "call 127.0.0.1:9 --bitrate 500 --device none"),
    (3, "call 127.0.0.1:9 --device no-such-card"),
    (2, "listen 127.0.0.1:0 --auto-answer nobody --device none"),
    (2, "listen --no-such-flag"),
]


def test_a_script_gets_the_same_statuses_and_json_keys(old, new):
    for person in old, new:
        for folder in "files", "keys-v1":
            shutil.copytree(FIXTURES / folder, person.home / folder)
        write_wav(person.home / "said.wav", HERS[:14400])
        (person.home / "cut.svx").write_bytes((FIXTURES / "files/opus.svx").read_bytes()[:-1])
        person.config.mkdir(parents=True)
        (person.config / "config").write_text("codec = opus\nbitrate 24\nno-echo-cancel\n")
    for status, step in SCRIPT:
        before, now = (objects(person, *step.split(), status=status) for person in (old, new))
        assert now or not before, step
        for pair_of_objects in zip(now, before[:1] if step.startswith("bench") else before):
            assert_keeps_shape(*pair_of_objects, step)


def lines_of_a_call(folder, program):
    """The events at both ends of a call that is answered, muted, verified and ended by lines."""
    folder.mkdir()
    ada, bob = Person(folder / "ada", program), Person(folder / "bob", program)
    with listen(bob, "--once") as answering, call(ada, answering.address) as calling:
        answering.expect("ringing")
        answering.type("answer")
        for end in calling, answering:
            end.expect("connected")
            for line, event in ("mute", "muted"), ("unmute", "unmuted"), ("verify x", "verified"):
                end.type(line)
                end.expect(event)
        calling.type("hangup")
        calling.finish()
        answering.finish()
    assert [peer["name"] for peer in objects(ada, "peers") + objects(bob, "peers")] == ["x", "x"]
    return calling.events, answering.events


def test_a_call_gives_the_same_events_in_the_same_order(tmp_path):
    ends = lines_of_a_call(tmp_path / "new", SVOICE), lines_of_a_call(tmp_path / "old", RELEASE)
    for now, before in zip(*ends):
        later = iter(now)
        for event in filter(lambda event: event["event"] != "flow", before):
            found = next((each for each in later if each["event"] == event["event"]), None)
            assert found, f"no {event['event']} event in its place"
            assert_keeps_shape(found, event, event["event"])
            for key in "reason", "trust", "peer", "cipher", "codec", "incoming", "saved":
                assert found.get(key) == event.get(key) or key not in event, event


def test_refusals_keep_their_reasons_and_statuses(pair):
    caller, listener = pair
    with listen(listener) as answering:
        with call(caller, answering.address) as calling:
            answering.expect("ringing")
            answering.type("hangup")
            assert calling.finish(4).last("ended")["reason"] == "declined"
        answering.expect("ended")
        with call(caller, answering.address, "--cipher", "rsa-1024") as calling:
            assert calling.finish(1).last("ended")["reason"] == "refused_cipher"


def test_it_is_told_why_it_cannot_be_in_a_group(old, new, tmp_path):
    with listen(new, *ANYONE, "--group") as room, call(Person(tmp_path / "ann"), room.address):
        room.expect("connected")
        assert "newer one" in call(old, room.address).finish(1).last("error")["hint"]
        assert "no group calls" in room.log
    with listen(old, *ANYONE) as answering, call(new, answering.address) as calling:
        calling.expect("connected")
        calling.type("add 127.0.0.1:9")
        assert "too old for a group" in calling.expect("error")["message"]
