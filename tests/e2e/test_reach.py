"""Calls by name between two homes, through real NAT routers, Mosquitto and coturn."""
import base64
import contextlib
import functools
import os
import random
import shutil
import socket
import subprocess
import time

import pytest

import homes as world
from calls import End, await_that, call, likeness, lost_nothing, read_wav, speech, write_wav
from servers import HAS_MOSQUITTO, PUBLISH, Operator, pair, publication, variable
from town import DistantHomes, Town, await_path

pytestmark = [
    pytest.mark.skipif(not os.path.exists("/dev/net/tun"), reason="there are no TAP devices"),
    pytest.mark.skipif(not HAS_MOSQUITTO, reason="mosquitto is not installed"),
    pytest.mark.skipif(world.why_impossible() is not None, reason=str(world.why_impossible())),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    with DistantHomes(folder) as homes, Town(homes, folder) as town:
        yield town


@pytest.fixture
def town(built):
    built.homes.set_routers()
    if built.server.process.poll() is not None:
        built.start_server()
    return built


def paths_of(end):
    return [event["path"] for event in end.events if event["event"] == "path"]


def flow_at(end):
    """Whether it hears, and whether it is heard."""
    return [(True, True), *((event["hearing"], event["heard"]) for event in end.events
                            if event["event"] == "flow")][-1]


def talk(town, *words, seconds=1.6, during=lambda *ends: None):
    """Checks that Alice's speech reaches Bob, and gives both ends once they have finished."""
    hers = speech(seconds)
    with town.listening("--once", "--output", "heard.wav") as listener, \
         town.call("--input", write_wav(town.alice.home / "said.wav", hers), *words) as caller:
        during(caller, listener)
        caller.finish(), listener.finish()
    assert likeness(hers, read_wav(town.bob.home / "heard.wav")) > 0.85
    for end in caller, listener:
        assert end.last("connected")["trust"] == "verified"
    return caller, listener


def test_a_call_moves_to_a_punched_hole_and_outlives_the_server(town):
    def kill_server(*ends):
        await_path("punched", *ends)
        time.sleep(0.3)  # the last packets that were given to the server are still on their way
        town.kill_server()

    caller, listener = talk(town, seconds=4, during=kill_server)
    assert paths_of(caller)[-1] == paths_of(listener)[-1] == "punched"
    assert lost_nothing(caller, listener) and lost_nothing(listener, caller)


@pytest.mark.parametrize("routers", ["randomise_ports", "drop_udp"])
def test_a_call_stays_on_the_server_where_there_is_no_direct_path(town, routers):
    town.homes.set_routers(**{routers: True})
    for end in talk(town):
        assert set(paths_of(end)) == {"server"}


@contextlib.contextmanager
def running(*words, **options):
    with subprocess.Popen(list(map(str, words)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("microsocks") or not shutil.which("tcpdump"),
                    reason="microsocks or tcpdump is not installed")
def test_with_a_proxy_nothing_else_leaves(town):
    proxy = "--proxy", f"socks5://{world.SERVER}:1080"
    capture, known_leaks = town.alice.home / "left.pcap", town.alice.home / "leaks"
    known_leaks.write_text("leak:mosquitto_socks5_set\n")  # 2.0.11 never frees the proxy's address
    town.alice.env["LSAN_OPTIONS"] = f"suppressions={known_leaks}"
    with running(*town.homes.inside("internet"), "microsocks", stderr=subprocess.DEVNULL), \
         running(*town.homes.inside("a"), "tcpdump", "-Z", "root", "--immediate-mode", "-i", "eth",
                 "-Q", "out", "-w", capture, stderr=subprocess.PIPE) as tcpdump:
        assert "listening" in tcpdump.stderr.readline()
        with town.homes.entered("internet"):
            while socket.socket().connect_ex((world.SERVER, 1080)):
                time.sleep(0.02)
        town.pair(town.server.name, joiner_words=proxy)
        for end in talk(town, *proxy):
            assert set(paths_of(end)) == {"server"} and "proxy" in end.last("path")["why"]

    def left(selection):
        return subprocess.run(["tcpdump", "-n", "-r", capture, selection], text=True, check=True,
                              capture_output=True).stdout.splitlines()

    assert len(left("tcp dst port 1080")) > 50
    assert left("(udp or tcp) and not tcp dst port 1080") == []
    assert b"sv/" not in capture.read_bytes() and b"MQTT" not in capture.read_bytes()


def test_one_network_needs_no_server_and_no_address(town, alice, bob):
    homes = town.homes
    pair(bob, alice, prefixes=(homes.inside("b"), homes.inside("router-b")))
    with End(bob, "listen", "0", "--auto-answer", "alice", "--device", "none",
             prefix=homes.inside("b")) as listener:
        listener.expect("listening")
        homes.move("b")
        with call(alice, "bob", "--duration", "0.1", prefix=homes.inside("router-b")) as caller:
            assert caller.finish().last("connected")["trust"] == "verified"
    assert paths_of(caller) == ["local"]


@pytest.mark.parametrize("change", ["move", "rebind"])
def test_a_call_survives_a_change_of_the_callers_network(town, change):
    with town.listening() as listener, town.call() as caller:
        await_path("punched", caller, listener)
        town.change_network(change, listener)
        caller.type("hangup")
        assert listener.expect("ended")["reason"] == "peer_hung_up"
        caller.finish()


def test_a_call_on_the_server_and_a_listener_survive_its_restart(town):
    town.homes.set_routers(drop_udp=True)
    with town.listening() as listener, town.call() as caller:
        caller.expect("connected"), listener.expect("connected")
        town.server.stop()
        # In either order, since Mosquitto stops forwarding, saves its messages and then hangs up.
        await_that(lambda: not listener.last("server")["connected"] and not flow_at(listener)[0])
        town.start_server()
        await_that(lambda: all(flow_at(listener)))
        caller.type("hangup")
        assert listener.expect("ended")["reason"] == "peer_hung_up"
        caller.finish()


@contextlib.contextmanager
def operated(town):
    """For a while, Alice and Bob use the server through its operator."""
    def replace_server(old, new):
        for peers in town.alice.config / "peers", town.bob.config / "peers":
            peers.write_text(peers.read_text().replace(old, new))

    place = functools.partial(town.homes.entered, "internet")
    with Operator(town.operator, town.server, (world.SERVER, 0), place) as operator:
        replace_server(town.server.name, operator.name)
        try:
            yield operator
        finally:
            replace_server(operator.name, town.server.name)


def test_the_server_sees_no_name_key_or_candidate(town):
    with operated(town) as operator:
        town.pair(operator.name)
        with town.listening() as listener, town.call() as caller:
            await_path("punched", caller, listener)
    seen = b"".join(body for _, _, body in operator.seen)
    assert sum(kind == PUBLISH for kind, _, _ in operator.seen) > 20
    secrets = [b"alice", listener.last("connected")["words"].encode()]
    for person in town.alice, town.bob:
        key = person.run("id", "--export").stdout.strip().split(":")[1]
        key = base64.urlsafe_b64decode(key + "===")
        secrets += [key[at:at + 12] for at in range(3, len(key) - 12, 12)]
    secrets += [socket.inet_aton(address) for address in town.homes.addresses()]
    assert [secret for secret in secrets + [form.hex().encode() for form in secrets]
            if secret in seen] == []


def test_a_hostile_server_can_only_deny_service(town):
    dice, history, held = random.Random(1), {}, {}

    def meddle(topic, payload):
        """Drops, holds back, replays, reflects, damages and invents messages."""
        history.setdefault(topic, []).append(payload)
        damaged = bytearray(payload or b"x")
        damaged[dice.randrange(len(damaged))] ^= 1 << dice.randrange(8)
        extra = [*dice.choices(history[topic], k=2), dice.choice(dice.choice([*history.values()])),
                 bytes(damaged), dice.randbytes(dice.randrange(1300)),
                 bytes(65000 if dice.random() < 0.02 else 0)]
        fate, due = dice.random(), held.pop(topic, [])
        if fate < 0.05:
            held[topic] = [payload]
        elif fate > 0.08:
            due.insert(0, payload)
        return b"".join(publication(topic, each) for each in due + extra)

    town.homes.set_routers(drop_udp=True)
    with operated(town) as operator:
        operator.meddle = meddle
        caller, listener = talk(town)
        assert caller.last("connected")["words"] == listener.last("connected")["words"]
        assert listener.last("summary")["dropped"] > 100

        operator.meddle = lambda *_: bytes([PUBLISH << 4]) + variable(200 << 20) + bytes(1 << 20)
        with town.listening() as listener, town.call():
            assert "too large" in listener.expect("server")["message"]
            operator.meddle = publication
            listener.expect("connected")
