"""Calls of more than two. Each person hums a note of their own."""
import contextlib
import time

import pytest

from calls import (WITHOUT_PRIORITY, await_that, call, introduce, listen, read_wav, status, tone,
                   tones_in, write_wav)
from homes import why_impossible
from people import Person
from star import star

ANYONE = ("--auto-answer", "anyone")
NOTES = {"host": 300, "ann": 500, "ben": 700, "cat": 1100}


@pytest.fixture
def people(tmp_path):
    return {name: Person(tmp_path / name) for name in NOTES}


@pytest.fixture
def stack():
    with contextlib.ExitStack() as ends:
        yield ends


def humming(person):
    hum = write_wav(person.home / "hum.wav", tone(NOTES[person.home.name], 60))
    return "--input", hum, "--output", "heard.wav"


def names_heard(person, last_seconds=1):
    sound = read_wav(person.home / "heard.wav")[-int(48000 * (last_seconds + 0.5)):-24000]
    found = tones_in(sound, *NOTES.values())
    return {name for name, note in NOTES.items() if note in found}


def await_peers(end, count):
    def talking():
        peers = status(end)["peers"]
        return len(peers) == count and all(p["state"] == "connected" for p in peers) and peers
    return await_that(talking)


def members(stack, people, *names, words=ANYONE):
    ends = {name: stack.enter_context(listen(people[name], *words, *humming(people[name])))
            for name in names}
    for name, end in ends.items():
        introduce(people["host"], name, people[name], end.address)
    return ends


def test_each_hears_all_the_others_and_never_itself(stack, people):
    ends = members(stack, people, "ann", "ben", "cat")
    ends["host"] = stack.enter_context(
        call(people["host"], "ann", "ben", "cat", *humming(people["host"])))
    for end in ends.values():
        await_peers(end, 3)
    introduced = [peer for peer in status(ends["ann"])["peers"] if peer["trust"] == "introduced"]
    assert {peer["introduced_as"] for peer in introduced} == {"ben", "cat"}
    ends["ann"].type("verify ben")
    assert "cannot tell whom" in ends["ann"].expect("error")["message"]
    ends["ann"].type("verify ben " + ends["ben"].events[0]["fingerprint"][:4])
    assert ends["ann"].expect("verified")["fingerprint"] == ends["ben"].events[0]["fingerprint"]
    time.sleep(2.5)
    for end in ends.values():
        end.type("quit")
    for name, end in ends.items():
        end.finish()
        assert names_heard(people[name]) == set(NOTES) - {name}


def test_the_rung_see_who_is_in_it_and_nobody_hears_them_first(stack, people):
    ends = members(stack, people, "ann") | members(stack, people, "ben", words=())
    introduce(people["ben"], "ann", people["ann"])
    host = stack.enter_context(call(people["host"], "ann"))
    assert not ends["ann"].expect("connected")["group"]
    host.expect("connected")
    host.type("add ben")
    ring = ends["ben"].expect("ringing")
    assert ring["group"] and ring["peers"][1]["introduced_as"] == "ann"
    assert ring["peers"][1]["trust"] == "introduced"
    assert ends["ann"].expect("group")["peers"][1]["introduced_as"] == "ben"
    ends["ben"].type("decline")
    assert host.expect("not_joined")["reason"] == "declined"
    await_peers(ends["ann"], 1)
    ends["ann"].type("add 127.0.0.1:9")
    assert "only the host" in ends["ann"].expect("error")["message"]
    assert "joined" not in [event["event"] for event in ends["ann"].events]


def test_the_removed_hear_no_more_and_the_rest_outlive_the_host(stack, people):
    ends = members(stack, people, "ann", "ben", "cat")
    host = stack.enter_context(call(people["host"], "ann", "ben", "cat"))
    await_that(lambda: [p["path"] for p in await_peers(ends["ann"], 3)] == ["local"] * 3)
    await_that(lambda: [p["path"] for p in await_peers(ends["ben"], 3)] == ["local"] * 3)
    host.type("remove cat")
    assert ends["cat"].expect("ended")["reason"] == "removed"
    await_peers(ends["ann"], 2)
    host.type("hangup")
    host.finish()
    await_peers(ends["ann"], 1)
    time.sleep(2)
    ends["ann"].stop()
    assert names_heard(people["ann"]) == {"ben"}


def test_an_auto_answering_listener_keeps_introduced_strangers_out(stack, people):
    introduce(people["ann"], "host", people["host"])
    ends = members(stack, people, "ann", words=("--auto-answer", "host"))
    ends |= members(stack, people, "ben")
    host = stack.enter_context(call(people["host"], "ann", "ben", *humming(people["host"])))
    await_peers(host, 2)
    time.sleep(2.5)
    assert [peer["state"] == "connected" for peer in status(ends["ann"])["peers"]] == [True, False]
    ends["ben"].stop()
    assert names_heard(people["ben"]) == {"host"}


def test_a_room_takes_seven_and_tells_the_next_that_it_is_full(stack, bob, tmp_path):
    # Eight ends under a sanitizer can fill two cores. In real time they would starve all else.
    prefix = ["nice", *WITHOUT_PRIORITY]
    room = stack.enter_context(listen(bob, *ANYONE, "--group", prefix=prefix))
    callers = [stack.enter_context(call(Person(tmp_path / f"p{i}"), room.address, prefix=prefix))
               for i in range(7)]
    await_peers(callers[0], 7)
    ninth = call(Person(tmp_path / "ninth"), room.address).finish(4)
    assert ninth.last("ended")["reason"] == room.expect("turned_away")["reason"] == "full"


def test_of_several_rings_only_the_named_one_is_answered(stack, people):
    introduce(people["host"], "ann", people["ann"])
    room = stack.enter_context(listen(people["host"], "--group"))
    stranger = stack.enter_context(call(people["ben"], room.address))
    room.expect("ringing")
    ann = stack.enter_context(call(people["ann"], room.address))
    room.expect("ringing")
    room.type("answer")
    assert "more than one is ringing" in room.expect("error")["message"]
    room.type("answer ann")
    assert room.expect("connected")["peer"] == "ann"
    # The microphone is not kept open for one who only rings.
    ann.expect("connected")
    ann.type("hangup")
    ann.finish()
    room.expect("ended")
    assert stranger.expect("ended")["reason"] == "declined"
    stranger.finish(4)
    assert "connected" not in [event["event"] for event in stranger.events]


def test_ringing_strangers_make_room_for_a_saved_peer(stack, people, tmp_path):
    for name in ("ann", "ben"):
        introduce(people["host"], name, people[name])
    room = stack.enter_context(listen(people["host"], "--group", "--auto-answer", "ann,ben"))
    stack.enter_context(call(people["ann"], room.address))
    room.expect("connected")
    for i in range(6):
        stack.enter_context(call(Person(tmp_path / f"p{i}"), room.address))
        while room.expect("ringing")["peer"]:
            pass
    stack.enter_context(call(people["ben"], room.address))
    assert room.expect("joined")["peer"] == "ben"


@pytest.mark.skipif(bool(why_impossible()), reason=str(why_impossible()))
def test_members_who_cannot_reach_each_other_talk_through_the_host(stack, people):
    (hub, *spokes), addresses = stack.enter_context(star(2))
    room = stack.enter_context(listen(people["host"], *ANYONE, "--group", at="0", prefix=hub))
    ends = [stack.enter_context(call(people[name], f"{address}:{room.port}",
                                     *humming(people[name]), prefix=spoke))
            for name, spoke, address in zip(("ann", "ben"), spokes, addresses)]
    for end in ends:
        await_peers(end, 2)
    time.sleep(2.5)
    assert [peer["path"] for peer in status(ends[0])["peers"]] == ["local", "host"]
    # Their words come from a handshake between the two, of which the host has no secret.
    assert ends[0].last("joined")["words"] == ends[1].last("joined")["words"]
    room.type("hangup")
    for end in ends:
        end.finish()
    assert names_heard(people["ann"]) == {"ben"} and names_heard(people["ben"]) == {"ann"}
