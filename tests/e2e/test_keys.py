"""svoice id and svoice peers, and their files as people edit and pass them on."""
import base64
import fcntl
import hashlib
import json
import os
import quopri
import shutil
import termios
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from calls import call, listen
from second_peer import fingerprint, key_text, pack, unpack
from test_files_terminal import Terminal

FIXTURES = Path(os.environ["SVOICE_SOURCE"], "tests", "fixtures", "keys-v1")
KEY = (FIXTURES / "ada.pub").read_text().strip()
FIXTURES_V2 = FIXTURES.with_name("keys-v2")
KEY_V2 = (FIXTURES_V2 / "ada.pub").read_text().strip()
FINGERPRINT = "d7b7-3982-26ff-fb8d-dec9-dd10-0ad3-f895"


def identity(person, *words):
    return json.loads(person.run("id", "--json", *words).stdout)


def peers(person, status=0):
    lines = person.run("peers", "--json", status=status).stdout.splitlines()
    return {peer["name"]: peer["address"] for peer in map(json.loads, lines)}


def fields_of(text):
    return unpack(base64.b64decode(text.split(":")[-1].strip() + "==")[:-4])


def saved(person, name):
    lines = person.run("peers", "--json").stdout.splitlines()
    return next(peer for peer in map(json.loads, lines) if peer["name"] == name)


def write_list(person, data):
    person.config.mkdir(parents=True, exist_ok=True)
    (person.config / "peers").write_bytes(data.encode() if isinstance(data, str) else data)
    return person.config / "peers"


def test_the_files_of_version_1_open(alice):
    write_list(alice, (FIXTURES / "peers").read_bytes())
    shown = identity(alice, "-i", FIXTURES / "identity")
    assert (shown["fingerprint"], shown["public_key"]) == (FINGERPRINT, KEY_V2)
    assert peers(alice) == {"ada": "192.0.2.7:9000", "Björn": None, "carol": "[2001:db8::7]:7864"}
    assert f"ada    {FINGERPRINT}  192.0.2.7:9000\n" in alice.run("peers").stdout


def test_the_keys_of_version_2_are_derived_as_specified(alice):
    secret, public = fields_of((FIXTURES / "identity").read_text()), fields_of(KEY_V2)
    seeds = hashlib.shake_256(b"svoice 2 identity" + secret[1] + secret[2] + secret[3]).digest(128)
    signing = Ed25519PrivateKey.from_private_bytes(seeds[96:]).public_key()
    assert public[7] == signing.public_bytes(Encoding.Raw, PublicFormat.Raw)
    assert pack(public).startswith(pack(fields_of(KEY)))
    shown = identity(alice, "-i", FIXTURES / "identity")
    assert shown["full_fingerprint"] == fingerprint(pack(public), b"svoice 2 fingerprint")


def test_the_list_of_version_2_opens_and_says_who_is_pinned(alice):
    write_list(alice, (FIXTURES_V2 / "peers").read_bytes())
    ada, old = saved(alice, "ada"), saved(alice, "old")
    assert (ada["pinned"], ada["public_key"], ada["address"]) == (True, KEY_V2, "192.0.2.7:9000")
    assert ada["server"] == "voice.example.org:443/0123456789abcdef0123456789abcdef01234567"
    assert (old["pinned"], old["full_fingerprint"], old["server"]) == (False, None, None)
    done = alice.run("peers")
    assert ["(pinned)" in line for line in done.stdout.splitlines()] == [True, False]
    assert "Not pinned: 1 of 2" in done.stderr


def test_a_pin_is_gained_under_every_name_and_no_file_undoes_it(alice, bob):
    theirs = fields_of(identity(bob)["public_key"])
    alice.run("peers", "add", "ada", KEY)
    alice.run("peers", "add", "eve", key_text(pack({**theirs, **fields_of(KEY)})))
    assert not saved(alice, "ada")["pinned"] and not saved(alice, "eve")["pinned"]
    assert "now pinned" in alice.run("peers", "add", "ada", KEY_V2).stderr
    alice.run("peers", "add", "ada", KEY)
    for kind in 2, 3, 5, 6, 7:
        altered = key_text(pack({**fields_of(KEY_V2), kind: theirs[kind]}))
        for name in "ada", "new":
            assert "altered" in alice.run("peers", "add", name, altered, status=5).stderr
    assert saved(alice, "ada")["public_key"] == saved(alice, "eve")["public_key"] == KEY_V2


@pytest.mark.parametrize("kind", [5, 6])
def test_an_ml_kem_key_out_of_range_is_refused(alice, kind):
    fields = fields_of(KEY_V2)
    fields[kind] = b"\xff\xff" + fields[kind][2:]
    assert "damaged" in alice.run("peers", "add", "ada", key_text(pack(fields)), status=1).stderr


def test_a_server_is_saved_changed_and_forgotten(alice):
    path = write_list(alice, f"ada {KEY} # home\n")
    for words, server in [(["--server", "a.example"], "a.example"), (["host"], "a.example"),
                          (["--server", "[::1]:443/" + "0F" * 20], "[::1]:443/" + "0f" * 20),
                          (["--server", "none"], None)]:
        alice.run("peers", "add", "ada", KEY, *words)
        assert saved(alice, "ada")["server"] == server
    assert path.read_text() == f"ada host {KEY} # home\n"
    for server in "a b", "host:0", "host/", "host/00ff", "host/a\nb":
        alice.run("peers", "add", "ada", KEY, "--server", server, status=2)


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
    assert identity(alice, "-i", "secret")["public_key"] == KEY_V2
    added = alice.run("peers", "add", "ada", "public", "--json").stdout
    assert json.loads(added)["public_key"] == KEY


def quoted_printable(text):
    return quopri.encodestring(text.encode()).decode()


@pytest.mark.parametrize("passed_on", [
    lambda key: quoted_printable(f"Hello,\n{key}\nYours\n"),
    lambda key: quoted_printable("x" * 70 + f" {key}").replace("\n", "\r\n"),
    lambda key: quoted_printable("\u00a0\n> ".join(textwrap.wrap(key, 90))),
    lambda key: "\u00a0".join(textwrap.wrap(key, 60)),
    lambda key: "\u200b".join(textwrap.wrap(key, 60)),
    lambda key: "S" + key[1:],
    lambda key: f"It starts with svoice1: and is long.\n{key}\n",
    lambda key: f"Subject: {key[:70]}...\n\n{key}\n> {KEY}\n",
])
def test_a_key_is_found_however_a_mail_carries_it(alice, passed_on):
    for key in KEY, KEY_V2:
        added = alice.run("peers", "add", "ada", "-", "--json", input=passed_on(key)).stdout
        assert json.loads(added)["public_key"] == key


def test_a_key_is_pasted_whole_at_a_terminal(alice):
    with Terminal(alice, "peers", "add", "ada", "-") as terminal:
        terminal.answer("Ctrl-D", KEY_V2 + "\n\x04")
        terminal.ends(0, FINGERPRINT)
        assert termios.tcgetattr(terminal.device)[3] & termios.ICANON
    assert saved(alice, "ada")["pinned"]


def test_a_quoted_key_does_not_stand_in_for_a_damaged_one(alice, bob):
    mail = f"{identity(bob)['public_key'][:-9]}\n\nYou wrote:\n> {KEY}\n"
    assert "more than one" in alice.run("peers", "add", "bob", "-", input=mail, status=1).stderr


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
    from_bob = fields_of(identity(bob)["public_key"])
    from_ada = fields_of(KEY)
    true = json.loads(alice.run("peers", "add", "ada", KEY, "--json").stdout)
    done = alice.run("peers", "add", "ada", key_text(pack({**from_bob, 1: from_ada[1]})))
    assert "CHANGED" in done.stderr and true["file_fingerprint"] not in done.stderr


def test_a_key_of_a_later_release_is_read(alice):
    later = pack({**fields_of(KEY), 9: bytes(3000)})
    write_list(alice, f"ada {key_text(later)}\n")
    assert FINGERPRINT in alice.run("peers").stdout


def test_the_keys_of_a_later_release_survive_saving(alice):
    path = write_list(alice, f"ada {key_text(pack({**fields_of(KEY), 9: b'saved'}))}\n")
    alice.run("peers", "add", "ada", KEY, "moved")
    alice.run("peers", "add", "ada", key_text(pack({**fields_of(KEY_V2), 10: b"added"})))
    assert fields_of(path.read_text()) == {**fields_of(KEY_V2), 9: b"saved", 10: b"added"}


def test_a_name_is_one_peer_however_its_accents_are_stored(alice, bob):
    composed, apart = (unicodedata.normalize(form, "José") for form in ("NFC", "NFD"))
    other = identity(bob)["public_key"]
    alice.run("peers", "add", apart, KEY)
    alice.run("peers", "add", composed, KEY, "host")
    alice.run("peers", "add", composed, other, status=5)
    assert peers(alice) == {apart: "host"}
    alice.run("peers", "remove", composed)
    # 1.0 may have saved two people so.
    write_list(alice, f"{composed} {KEY}\n{apart} {other}\n")
    alice.run("peers", "add", apart, other, "host")
    assert peers(alice) == {composed: None, apart: "host"}


def test_a_name_of_two_words_is_pointed_out(alice):
    write_list(alice, f"Ann Lee {KEY}\nMum pi {KEY}\n")
    warnings = [line for line in alice.run("peers").stderr.splitlines() if ", line " in line]
    assert len(warnings) == 1 and "line 1" in warnings[0] and "Ann-Lee" in warnings[0]
    write_list(alice, f"José García {KEY}\n")
    assert "one word" in alice.run("peers", status=1).stderr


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


def test_two_people_share_a_list_through_links_that_at_first_lead_nowhere(alice, bob, tmp_path):
    for person in alice, bob:
        person.config.mkdir(parents=True)
        (person.config / "peers").symlink_to("../../../common")
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: (alice, bob)[n % 2].run("peers", "add", f"p{n}", KEY), range(60)))
    assert (alice.config / "peers").is_symlink() and (tmp_path / "common").is_file()
    assert len(peers(alice)) == len(peers(bob)) == 60


def test_a_lock_that_is_never_released_is_named(alice):
    alice.run("peers", "add", "ada", KEY)
    with open(alice.config / "peers.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "peers.lock" in alice.run("peers", "remove", "ada", status=1).stderr
    assert peers(alice) == {"ada": None}


@pytest.mark.parametrize("line", ["bitrate = 16k", "bitrate = 500", "codec = g729",
                                  "frames-per-packet = 9", "frames-per-packet = 1.5"])
def test_a_bad_value_in_the_configuration_is_named_with_its_line(alice, line):
    identity(alice)
    (alice.config / "config").write_text(f"# mine\n{line}\n")
    done = alice.run("listen", "127.0.0.1:0", "--device", "none", status=2)
    assert f"{alice.config / 'config'}, line 2: " in done.stderr


def test_the_configuration_names_a_codec_in_any_case(alice, bob):
    identity(alice)
    (alice.config / "config").write_text("codec = MELP\n")
    with listen(bob, "--auto-answer", "anyone") as answering, call(alice, answering.address) as end:
        assert end.expect("connected")["codec"] == "melp"
