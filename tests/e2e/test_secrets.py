"""Identities under a passphrase, and the files that no output may replace."""
import shutil

import pytest

from calls import call, listen
from test_files_terminal import Terminal
from test_keys import FINGERPRINT, FIXTURES, FIXTURES_V2, KEY, identity

PHRASE = FIXTURES.with_name("files") / "passphrase"
SUPPLIED = "--passphrase-file", PHRASE  # the fixtures under it have a low cost, to save time


def test_a_protected_identity_of_this_release_opens_only_with_its_passphrase(alice):
    named = "-i", FIXTURES_V2 / "identity"
    with open(PHRASE) as phrase:
        done = alice.run("id", *named, "--passphrase-fd", phrase.fileno(),
                         pass_fds=[phrase.fileno()])
    assert FINGERPRINT in done.stdout and done.stderr == ""
    assert "--passphrase-file" in alice.run("id", *named, status=2).stderr
    wrong = alice.run("id", *named, "--passphrase-file", "-", input="wrong", status=5)
    assert "wrong passphrase" in wrong.stderr
    assert "a secret key" in alice.run("peers", "add", "ada", named[1], status=1).stderr


def test_protection_goes_on_and_off_through_a_link_and_loses_nothing(alice):
    plain = (FIXTURES / "identity").read_text() + "# my note\n"
    kept = alice.home / "kept"
    kept.write_text(plain)
    alice.config.mkdir(parents=True)
    (alice.config / "identity").symlink_to(kept)
    alice.run("id", "--protect", status=2)
    assert kept.read_text() == plain
    alice.run("id", "--protect", *SUPPLIED)
    assert "svoice-secret1" not in kept.read_text() and kept.stat().st_mode & 0o777 == 0o600
    alice.run("id", "--unprotect", *SUPPLIED)
    assert kept.read_text() == plain and (alice.config / "identity").is_symlink()


def test_a_new_identity_can_start_out_protected(alice):
    alice.run("id", "--protect", *SUPPLIED)
    assert "svoice-protected1:" in (alice.config / "identity").read_text()


def test_commands_ask_before_any_device_opens_and_never_fall_back_to_another_key(alice, bob):
    alice.config.mkdir(parents=True)
    shutil.copy(FIXTURES_V2 / "identity", alice.config)
    sealed = alice.run("encrypt", "-r", KEY, input=b"data", text=False).stdout
    assert alice.run("decrypt", *SUPPLIED, input=sealed, text=False).stdout == b"data"
    refused = alice.run("call", "127.0.0.1:9", "--device", "no-such-card", status=2)
    assert "passphrase" in refused.stderr
    with listen(bob, "--auto-answer", "anyone") as answering, \
         call(alice, answering.address, *SUPPLIED):
        assert answering.expect("connected")["fingerprint"] == FINGERPRINT


def test_the_passphrase_is_typed_unseen_and_can_be_changed(alice):
    path = shutil.copy(FIXTURES_V2 / "identity", alice.home)
    with Terminal(alice, "id", "--protect", "-i", path) as terminal:
        terminal.answer("Passphrase of your identity: ", "a slip\n")
        terminal.answer("Passphrase of your identity: ", PHRASE.read_text().strip() + "\n")
        terminal.answer("New passphrase: ", "five other random words\n")
        terminal.answer("again: ", "five other random words\n")
        terminal.ends(0, FINGERPRINT)
    assert "random" not in terminal.shown
    alice.run("id", "-i", path, "--passphrase-file", "-", input="five other random words")


def test_an_encrypted_backup_serves_as_the_identity(alice):
    shutil.copy(FIXTURES_V2 / "identity.svx", alice.home)
    backup = (alice.home / "identity.svx").read_bytes()
    sealed = alice.run("encrypt", "-r", KEY, input=b"data", text=False).stdout
    opened = alice.run("decrypt", "-i", "identity.svx", *SUPPLIED, input=sealed, text=False)
    assert opened.stdout == b"data"
    assert "UTF-8" not in alice.run("id", "-i", "identity.svx", status=2).stderr
    alice.run("id", "-i", "identity.svx", "--unprotect", *SUPPLIED, status=2)
    assert (alice.home / "identity.svx").read_bytes() == backup
    (alice.home / "keyed.svx").write_bytes(sealed)
    assert "svoice decrypt" in alice.run("id", "-i", "keyed.svx", status=5).stderr
    alice.run("id", "-i", "missing.svx", status=2)
    assert not (alice.home / "missing.svx").exists()


WRITERS = {
    "call": ("call", "127.0.0.1:9", "--output"),
    "listen": ("listen", "127.0.0.1:0", "--output"),
    "decrypt": ("decrypt", "data.svx", "--force", "-o"),
    "encrypt": ("encrypt", "data.svx", "--force", "-o"),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_no_writer_replaces_a_key_or_a_list(alice, writer):
    alice.run("peers", "add", "ada", KEY)
    alice.run("encrypt", "-o", "data.svx", input=b"data", text=False)
    (alice.config / "config").write_text("denoise\n")
    (alice.home / "link").symlink_to(alice.config / "config")
    (alice.home / "utf-16").write_text((FIXTURES / "identity").read_text(), "utf-16")
    copies = {"work": FIXTURES / "identity", "protected": FIXTURES_V2 / "identity",
              "friends": FIXTURES / "peers", "rsa": PHRASE.with_name("rsa.pem")}
    for name, source in copies.items():
        shutil.copy(source, alice.home / name)
    for name in ".config/svoice/identity", ".config/svoice/peers", "link", "utf-16", *copies:
        before = (alice.home / name).read_bytes()
        done = alice.run(*WRITERS[writer], name, status=1, timeout=30)
        assert "will not write over" in done.stderr and (alice.home / name).read_bytes() == before


def test_a_backup_is_restored_where_no_identity_is(alice):
    alice.config.mkdir(parents=True)
    alice.run("decrypt", FIXTURES_V2 / "identity.svx", *SUPPLIED, "-o", alice.config / "identity")
    assert identity(alice)["fingerprint"] == FINGERPRINT


@pytest.mark.parametrize("writer", ["call", "listen"])
def test_sound_does_not_pass_for_a_missing_list_or_an_encrypted_file(alice, writer):
    identity(alice)
    for name, status in (".config/svoice/../svoice/peers", 1), ("call.SVX", 2):
        alice.run(*WRITERS[writer], name, status=status, timeout=30)
        assert not (alice.home / name).exists()
