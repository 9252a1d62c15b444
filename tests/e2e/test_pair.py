"""svoice pair, through a real server on loopback."""
import json
import re

import pytest

from calls import End
from people import Person
from servers import HAS_MOSQUITTO, Operator, pair, serve

pytestmark = pytest.mark.skipif(not HAS_MOSQUITTO, reason="mosquitto is not installed")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    operator = Person(tmp_path_factory.mktemp("server") / "operator")
    with serve(operator) as running:
        running.operator = operator
        yield running


def saved(person):
    return {peer["name"]: peer
            for peer in map(json.loads, person.run("peers", "--json").stdout.splitlines())}


def key_of(person):
    return person.run("id", "--export").stdout.strip()


def test_each_saves_the_other_with_the_server_and_its_pin(server, alice, bob):
    alice.run("peers", "add", "bob", "-", "127.0.0.1:9", input=key_of(bob))
    with End(bob, "pair", "alice", "--server", server.name) as making:
        code = making.expect("pairing")["code"]
        assert re.fullmatch(r"\d{4}(-[a-z]+){3}@127\.0\.0\.1:\d+", code)
        slip = alice.run("pair", "bob", code.replace("@", "x@"), status=2).stderr
        assert "still good" in slip
        assert "needs a name" in alice.run("pair", *code.split("-"), status=2).stderr
        alice.run("pair", "bob", *f"Here it is: {code.upper().replace('-', ' ')}.".split())
        assert making.finish().last("paired")["trust"] == "verified"
    for one, other in (alice, bob), (bob, alice):
        peer = saved(one)[other.home.name]
        assert (peer["public_key"], peer["server"]) == (key_of(other), server.name)
        assert peer["pinned"]
    assert saved(alice)["bob"]["address"] == "127.0.0.1:9"
    assert "wrong, used or expired" in alice.run("pair", "bob", "-", input=code, status=4).stderr


def test_a_wrong_word_saves_nothing_and_burns_the_code(server, alice, bob):
    with End(bob, "pair", "alice", "--server", server.name) as making:
        code = making.expect("pairing")["code"]
        wrong = re.sub("-[a-z]+@", "-tulip@" if "-tulip@" not in code else "-radio@", code)
        assert "words are wrong" in alice.run("pair", "bob", wrong, status=5).stderr
        assert "wrong words" in making.finish(5).log
    assert "used" in alice.run("pair", "bob", code, status=4).stderr
    assert saved(alice) == saved(bob) == {}


def test_a_joiner_who_was_shown_another_certificate_saves_nothing(server, alice, bob, carol):
    with serve(carol):
        pass
    with Operator(carol, server) as impostor, \
         End(bob, "pair", "alice", "--server", server.name) as making:
        code = making.expect("pairing")["code"].split("@")[0] + "@" + impostor.name.split("/")[0]
        assert "certificate" in alice.run("pair", "bob", code, status=5).stderr
        making.finish(1)
    assert saved(alice) == saved(bob) == {}


@pytest.mark.parametrize("is_maker", [True, False])
def test_a_name_that_is_someone_elses_is_kept(server, alice, bob, carol, is_maker):
    bob.run("peers", "add", "alice", "-", input=key_of(carol))
    (maker, made), (joiner, joined) = [(bob, 5), (alice, 1)][::1 if is_maker else -1]
    with End(maker, "pair", joiner.home.name, "--server", server.name) as making:
        joiner.run("pair", maker.home.name, making.expect("pairing")["code"], status=joined)
        making.finish(made)
    assert saved(alice) == {} and saved(bob)["alice"]["public_key"] == key_of(carol)


def test_the_server_may_be_a_setting(server, alice, bob):
    bob.config.mkdir(parents=True)
    (bob.config / "config").write_text(f"server = {server.name}\n")
    assert pair(bob, alice)[1].last("paired")["server"] == server.name
