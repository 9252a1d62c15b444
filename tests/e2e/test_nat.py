"""Calls between two homes, through real NAT routers and a real coturn."""
import base64
import hashlib
import ipaddress
import os
import time

import pytest

import homes as world
from calls import (End, await_that, call, introduce, likeness, listen, read_wav, speech,
                   without_devices, write_wav)

STUN, TURN = ("--via", f"stun:{world.SERVER}"), ("--via", f"turn:{world.SERVER}")

pytestmark = [
    pytest.mark.skipif(os.environ["SVOICE_NAT"] != "true", reason="built without libnice"),
    pytest.mark.skipif(world.why_impossible() is not None, reason=str(world.why_impossible())),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with world.Homes(tmp_path_factory.mktemp("coturn")) as both:
        yield both


@pytest.fixture
def homes(built):
    built.set_routers(randomise_ports=False)
    return built


def invite(homes, person, *words):
    return End(person, "listen", "--invite", *without_devices(words), prefix=homes.inside("b"))


def accept(homes, person, inviting, *words, home="a"):
    return call(person, inviting.expect("invite")["code"], *words, prefix=homes.inside(home))


def give_login(person, password=world.PASSWORD):
    person.config.mkdir(parents=True, exist_ok=True)
    (person.config / "turn-credentials").write_text(f"{world.USER}\r\n{password}\r\n")


def talk(homes, alice, bob, caller, inviter):
    """Checks that speech arrives both ways, and gives the path that each end reported."""
    hers, his = speech(1.6, 1), speech(4, 2)
    with invite(homes, bob, *inviter, "--input", write_wav(bob.home / "said.wav", his),
                "--output", "heard.wav") as inviting, \
         accept(homes, alice, inviting, *caller, "--input",
                write_wav(alice.home / "said.wav", hers), "--output", "heard.wav") as calling:
        inviting.type("reply " + calling.expect("reply")["code"])
        paths = calling.finish().last("path")["path"], inviting.finish().last("path")["path"]
    assert calling.last("connected")["words"] == inviting.last("connected")["words"]
    assert likeness(hers, read_wav(bob.home / "heard.wav")) > 0.85
    assert likeness(his[:len(hers)], read_wav(alice.home / "heard.wav")) > 0.85
    return paths


def test_stun_punches_through_routers_that_keep_ports(homes, alice, bob):
    assert talk(homes, alice, bob, STUN, STUN) == ("punched", "punched")


def test_a_relay_is_not_used_where_a_hole_will_do(homes, alice, bob):
    give_login(bob)
    assert talk(homes, alice, bob, STUN, TURN) == ("punched", "punched")


@pytest.mark.parametrize("caller", [TURN, STUN], ids=["both", "one"])
def test_turn_relays_between_routers_that_change_ports(homes, alice, bob, caller):
    homes.set_routers(randomise_ports=True)
    give_login(alice)
    give_login(bob)
    assert talk(homes, alice, bob, caller, TURN) == ("relay", "relay")


def test_without_turn_both_ends_say_that_a_relay_is_needed(homes, alice, bob):
    homes.set_routers(randomise_ports=True)
    with invite(homes, bob, *STUN) as inviting, accept(homes, alice, inviting, *STUN) as calling:
        inviting.type("reply " + calling.expect("reply")["code"])
        for end in inviting, calling:
            assert "a relay is needed" in end.finish(4).last("error")["hint"]


def test_a_slow_and_mangled_paste_connects_once_and_knows_a_saved_peer(homes, alice, bob):
    (bob.home / "key").write_text(alice.run("id", "--export").stdout)
    bob.run("peers", "add", "alice", "key")
    with invite(homes, bob, *STUN) as inviting, accept(homes, alice, inviting, *STUN) as calling:
        reply = calling.expect("reply")["code"]
        inviting.type("reply " + reply[:40] + ("a" if reply[40] != "a" else "b") + reply[41:])
        assert "damaged" in inviting.expect("error")["message"]
        time.sleep(9)  # long enough for the caller's first checks to fail
        inviting.type(f"> \u201c{reply[:50].upper()}\r\n> {reply[50:70]} {reply[70:]}\u201d")
        assert inviting.expect("connected")["peer"] == "alice"
        inviting.type("reply " + reply)
        assert "has been used" in inviting.expect("error")["message"]
        calling.expect("connected")
        calling.type("hangup")
        calling.finish()
        inviting.finish()
    assert "has been used" in alice.run("call", inviting.last("invite")["code"], status=2).stderr
    with invite(homes, bob, *STUN) as again:
        again.type("reply " + reply)
        assert "another invitation" in again.expect("error")["message"]


def test_one_network_needs_no_server(homes, alice, bob):
    with invite(homes, bob) as inviting, \
         accept(homes, alice, inviting, "--duration", "0.1", home="b") as calling:
        inviting.type(calling.expect("reply")["code"])
        assert calling.finish().last("path")["path"] == "local"


@pytest.mark.parametrize("altered", ["invite", "reply"])
def test_another_key_than_the_code_names_is_refused(homes, alice, bob, altered):
    def passed_on(event):
        return with_other_key(event["code"]) if event["event"] == altered else event["code"]

    with invite(homes, bob, *STUN) as inviting, \
         call(alice, passed_on(inviting.expect("invite")), *STUN,
              prefix=homes.inside("a")) as calling:
        inviting.type("reply " + passed_on(calling.expect("reply")))
        deceived = calling if altered == "invite" else inviting
        assert "another key than the code names" in deceived.finish(5).last("error")["message"]
        (calling if deceived is inviting else inviting).finish(4)


def with_other_key(code):
    """Follows the layout in docs/protocol.md."""
    _, kind, letters = code.split("-")
    body = bytearray(base64.b32decode(letters.upper() + "=" * (-len(letters) % 8))[:-4])
    body[8] ^= 1
    whole = body + hashlib.sha256(body).digest()[:4]
    return f"svoice-{kind}-" + base64.b32encode(whole).decode().rstrip("=").lower()


def test_a_wrong_turn_password_is_named(homes, bob):
    give_login(bob, "battery staple")
    failed = invite(homes, bob, *TURN).finish(5)
    assert "refused the login" in failed.last("error")["message"] and "staple" not in failed.log


def test_a_dead_server_is_named(homes, bob):
    failed = invite(homes, bob, "--via", f"stun:{world.SERVER}:9").finish(4)
    assert f"{world.SERVER}:9 does not answer" in failed.last("error")["message"]


def test_a_plain_listener_says_how_far_its_addresses_reach(homes, bob):
    with listen(bob, at="7864", prefix=homes.inside("b")) as answering:
        log = answering.stop().log  # a thread of its own writes it, so it may lag the events
    assert "svoice call 10.2.0.2   (from this network only)" in log
    assert "--invite" in log


def test_a_listener_answers_from_the_address_that_was_dialled(homes, alice, bob):
    homes.ip("internet", "address replace 198.51.100.2/24 dev net")
    with listen(bob, "--auto-answer", "anyone", at="0", prefix=homes.inside("internet")) as end:
        calling = call(alice, f"198.51.100.2:{end.port}", "--duration", "0.3",
                       prefix=homes.inside("a"))
        assert calling.finish().last("summary")["packets_received"] > 0


def addresses_in(code):
    """The candidates of an invitation, as docs/protocol.md lays them out."""
    letters = code.split("-")[2].upper()
    rest, found = base64.b32decode(letters + "=" * (-len(letters) % 8))[40:-4], set()
    while rest:
        size = 16 if rest[0] & 128 else 4
        found.add(str(ipaddress.ip_address(rest[1:1 + size])))
        rest = rest[size + 3:]
    return found


def test_behind_a_full_tunnel_an_invitation_holds_only_the_tunnels_addresses(homes, bob):
    """The routing rules are wg-quick's. The tunnel is a cable to the internet."""
    homes.ip("b", "link add tunnel type veth peer name exit netns " + homes.inside("internet")[-1],
             "address add 10.99.0.2/24 dev tunnel", "link set tunnel up",
             "route add default via 10.99.0.1 table 51820",
             "rule add not fwmark 51820 table 51820", "rule add table main suppress_prefixlength 0")
    try:
        homes.ip("internet", "address add 10.99.0.1/24 dev exit", "link set exit up")
        with invite(homes, bob, *STUN) as inviting:
            assert addresses_in(inviting.expect("invite")["code"]) == {"10.99.0.2"}
    finally:
        homes.ip("b", "link delete tunnel", "rule delete not fwmark 51820 table 51820",
                 "rule delete table main suppress_prefixlength 0")


def test_many_ipv6_addresses_leave_room_for_ipv4(homes, bob):
    homes.ip("b", *(f"address add 2001:db8::{n}/64 dev eth nodad" for n in range(1, 10)))
    try:
        with invite(homes, bob) as inviting, \
             End(bob, "listen", "0", "--device", "none", prefix=homes.inside("b")) as listener:
            assert "10.2.0.2" in addresses_in(inviting.expect("invite")["code"])
            assert "10.2.0.2" in str(listener.expect("listening")["addresses"])
    finally:
        homes.ip("b", "address flush dev eth to 2001:db8::/64")


@pytest.mark.parametrize("joint", [" ", "@"])
def test_a_name_before_a_code_has_its_key_checked(homes, alice, bob, carol, joint):
    introduce(alice, "jo", carol)
    introduce(alice, "bob", bob)
    with invite(homes, bob, *STUN) as inviting:
        code = inviting.expect("invite")["code"]
        await_that(lambda: "svoice call CODE --via " + STUN[1] in inviting.log)
        assert "NOT FROM jo" in alice.run("call", *f"jo{joint}{code}".split(), status=5).stderr
        assert "no saved peer" in alice.run("call", *f"al{joint}{code}".split(), status=2).stderr
        with call(alice, *f"bob{joint}{code}".split(), *STUN, prefix=homes.inside("a")) as calling:
            inviting.type("reply " + calling.expect("reply")["code"])
            assert calling.expect("connected")["post_quantum_auth"]


def test_libnice_logs_nothing_whatever_the_environment_asks(homes, bob):
    give_login(bob)
    bob.env.update(NICE_DEBUG="all", G_MESSAGES_DEBUG="all")
    with invite(homes, bob, *TURN) as inviting:
        inviting.expect("invite")  # anything else on standard output is no JSON
    assert "DEBUG" not in inviting.log and world.PASSWORD not in inviting.log
