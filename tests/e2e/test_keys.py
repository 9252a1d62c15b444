"""svoice id and svoice peers, and their files as people edit and pass them on."""
import base64
import json
import os
import shutil
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from calls import listen
from second_peer import key_text, pack, unpack

FIXTURES = Path(os.environ["SVOICE_SOURCE"], "tests", "fixtures", "keys-v1")
KEY = (FIXTURES / "ada.pub").read_text().strip()
FINGERPRINT = "d7b7-3982-26ff-fb8d-dec9-dd10-0ad3-f895"


def identity(person, *words):
    return json.loads(person.run("id", "--json", *words).stdout)


def peers(person, status=0):
    lines = person.run("peers", "--json", status=status).stdout.splitlines()
    return {peer["name"]: peer["address"] for peer in map(json.loads, lines)}


def write_list(person, data):
    person.config.mkdir(parents=True, exist_ok=True)
    (person.config / "peers").write_bytes(data.encode() if isinstance(data, str) else data)
    return person.config / "peers"


def test_the_files_of_version_1_open(alice):
    write_list(alice, (FIXTURES / "peers").read_bytes())
    shown = identity(alice, "-i", FIXTURES / "identity")
    assert (shown["fingerprint"], shown["public_key"]) == (FINGERPRINT, KEY)
    assert peers(alice) == {"ada": "192.0.2.7:9000", "Björn": None, "carol": "[2001:db8::7]:7864"}
    assert f"ada    {FINGERPRINT}  192.0.2.7:9000\n" in alice.run("peers").stdout


def test_an_identity_is_made_once_and_kept_private(alice):
    with ThreadPoolExecutor(12) as pool:
        made = list(pool.map(lambda _: identity(alice)["fingerprint"], range(12)))
    assert len(set(made)) == 1
    assert [path.name for path in alice.config.iterdir()] == ["identity"]
    assert alice.config.stat().st_mode & 0o777 == 0o700
    assert (alice.config / "identity").stat().st_mode & 0o777 == 0o600
    assert alice.run("id").stderr == ""
    (alice.config / "identity").chmod(0o640)
    assert "chmod 600" in alice.run("id").stderr
    assert identity(alice, "-i", "work.key")["fingerprint"] != made[0]


def test_the_folder_follows_xdg_config_home_if_that_is_absolute(alice):
    alice.env["XDG_CONFIG_HOME"] = "relative"
    assert identity(alice)["path"] == str(alice.config / "identity")
    alice.env["XDG_CONFIG_HOME"] = str(alice.home / "a" / "b")
    assert identity(alice)["path"] == str(alice.home / "a" / "b" / "svoice" / "identity")


def test_with_nowhere_to_keep_a_key_only_calls_go_on(alice):
    alice.env["XDG_CONFIG_HOME"] = "/dev/null"
    assert "XDG_CONFIG_HOME" in alice.run("id", status=1).stderr
    with listen(alice) as end:
        assert "only for this run" in end.stop().log


@pytest.mark.parametrize("change, complaint", [
    (lambda text: "", "no svoice identity"),
    (lambda text: text[:-9], "damaged"),
    (lambda text: text[:500] + ("B" if text[500] == "A" else "A") + text[501:], "damaged"),
    (lambda text: text + text, "more than one"),
    (lambda text: KEY, "a public key"),
])
def test_a_bad_identity_is_named_and_never_replaced(alice, change, complaint):
    path, text = Path(identity(alice)["path"]), change((FIXTURES / "identity").read_text())
    path.write_text(text)
    assert complaint in alice.run("id", status=5).stderr
    assert path.read_text() == text


def quoted_mail(text):
    lines = textwrap.wrap(text, 70, break_on_hyphens=False)
    return "Hello,\r\n" + "".join(f"> {line}\r\n" for line in lines) + "Yours\r\nAda\r\n"


@pytest.mark.parametrize("passed_on", [
    lambda text: text.encode("utf-16"),
    lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: quoted_mail(text.splitlines()[-1]).encode(),
    lambda text: f'my key is "{text.splitlines()[-1]}".'.encode(),
])
def test_keys_survive_editors_and_mail(alice, passed_on):
    (alice.home / "secret").write_bytes(passed_on((FIXTURES / "identity").read_text()))
    (alice.home / "public").write_bytes(passed_on(KEY + "\n"))
    assert identity(alice, "-i", "secret")["public_key"] == KEY
    added = alice.run("peers", "add", "ada", "public", "--json").stdout
    assert json.loads(added)["public_key"] == KEY


def test_bad_key_files_are_told_apart_and_save_nothing(alice, bob):
    for text, complaint in [(KEY[:-1], "damaged"), ("hello", "no public key"),
                            ("a\0b", "not text"), (" " * (2 << 20), "too large"),
                            (KEY + "\n" + identity(bob)["public_key"], "more than one"),
                            ((FIXTURES / "identity").read_text(), "a secret key")]:
        (alice.home / "key").write_text(text)
        assert complaint in alice.run("peers", "add", "ada", "key", status=1).stderr
    assert peers(alice) == {}
    assert not alice.config.exists()


def test_adding_updating_and_removing(alice, bob):
    assert FINGERPRINT in alice.run("peers", "add", "ada", "-", "example.org", input=KEY).stderr
    alice.run("peers", "add", "ADA", KEY)
    assert peers(alice) == {"ada": "example.org"}
    alice.run("peers", "add", "ada", KEY, "fe80::1%eth0")
    refused = alice.run("peers", "add", "ada", identity(bob)["public_key"], status=5)
    assert "svoice peers remove ada" in refused.stderr
    assert "also saved as ada" in alice.run("peers", "add", "countess", KEY).stderr
    assert peers(alice) == {"ada": "fe80::1%eth0", "countess": None}
    alice.run("peers", "remove", "Ada")
    alice.run("peers", "remove", "ada", status=1)
    assert peers(alice) == {"countess": None}


def test_swapped_file_keys_show(alice, bob):
    from_bob = unpack(base64.b64decode(identity(bob)["public_key"][8:] + "=")[:-4])
    from_ada = unpack(base64.b64decode(KEY[8:] + "=")[:-4])
    true = json.loads(alice.run("peers", "add", "ada", KEY, "--json").stdout)
    done = alice.run("peers", "add", "ada", key_text(pack({**from_bob, 1: from_ada[1]})))
    assert "CHANGED" in done.stderr and true["file_fingerprint"] not in done.stderr


def test_a_key_of_a_later_release_is_read(alice):
    later = pack({**unpack(base64.b64decode(KEY[8:] + "=")[:-4]), 9: bytes(3000)})
    write_list(alice, f"ada {key_text(later)}\n")
    assert FINGERPRINT in alice.run("peers").stdout


def test_bad_names_addresses_and_usage(alice):
    for name in ["", "two words", "a,b", "a#b", "anyone", "a:1", "x" * 65, "\x1b[2J", "a\u202eb"]:
        assert "\x1b" not in alice.run("peers", "add", name, KEY, status=2).stderr
    for address in ["host:0", "host:65536", "host:x", ":1", "[::1", "a b", "a\nb", "h" * 300]:
        alice.run("peers", "add", "ada", KEY, address, status=2)
    for words in [["add", "ada"], ["remove"], ["list", "all"], ["forget", "ada"]]:
        alice.run("peers", *words, status=2)
    assert not alice.config.exists()


EDITED = f"# friends\n\n  ada\t192.0.2.7  {KEY}  # home\n\t\nzoë\u00a0{KEY} host:9"


@pytest.mark.parametrize("data", [
    EDITED, EDITED.replace("\n", "\r\n"), EDITED.replace("\n", "\r"), EDITED.encode("utf-8-sig"),
    EDITED.encode("utf-16"), EDITED.encode().replace(b"friends", b"caf\xe9"),
], ids=["plain", "crlf", "cr", "bom", "utf-16", "latin-1 comment"])
def test_the_list_reads_as_people_save_it(alice, data):
    path = write_list(alice, data)
    assert peers(alice) == {"ada": "192.0.2.7", "zoë": "host:9"}
    alice.run("peers", "add", "new", KEY)
    alice.run("peers", "add", "ada", KEY, "moved")
    assert peers(alice) == {"ada": "moved", "zoë": "host:9", "new": None}
    assert b" # home" in path.read_bytes()


def test_lines_that_cannot_be_read_are_named_and_kept(alice, bob):
    text = (f"ada {KEY}\r\ncut {KEY[:-5]}\r\n{KEY}\r\nAda {identity(bob)['public_key']}\r\n"
            f"\x1b[31m what\r\nport host:x {KEY}\r\na b c {KEY}\r\n")
    path = write_list(alice, text)
    done = alice.run("peers", status=1)
    assert done.stdout == f"ada  {FINGERPRINT}\n" and "\x1b" not in done.stderr
    assert [n for n in range(9) if f"line {n}" in done.stderr] == [2, 3, 4, 5, 6, 7]
    assert "line 2" in alice.run("peers", "add", "cut", KEY, status=1).stderr
    alice.run("peers", "add", "new", KEY)
    assert path.read_bytes() == f"{text}new {KEY}\r\n".encode()
    alice.run("peers", "remove", "new")
    alice.run("peers", "remove", "cut")
    assert path.read_bytes() == text.replace(f"cut {KEY[:-5]}\r\n", "").encode()


def test_a_list_that_is_no_list_is_refused_and_left_alone(alice):
    for data, complaint in [(f"ada {KEY}\n\0\0".encode(), "line 2"), (b"?\n" * 20000, "10000")]:
        path = write_list(alice, data)
        assert complaint in alice.run("peers", "add", "new", KEY, status=1).stderr
        assert path.read_bytes() == data


def test_changes_made_at_once_are_all_kept(alice):
    names = [f"peer{n}" for n in range(24)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda name: alice.run("peers", "add", name, KEY), names))
    assert sorted(peers(alice)) == sorted(names)


def test_a_linked_list_stays_linked(alice):
    target = Path(shutil.copy(FIXTURES / "peers", alice.home / "dotfile"))
    alice.config.mkdir(parents=True)
    (alice.config / "peers").symlink_to(target)
    alice.run("peers", "add", "new", KEY)
    assert (alice.config / "peers").is_symlink() and "\nnew " in target.read_text()
