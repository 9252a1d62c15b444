"""Who made a file: encrypt --sign, and decrypt's --from and --info."""
import json
import pathlib

import pytest

import svx
from sounds import vowels, wav_bytes

FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures" / "files"
WAV = wav_bytes(vowels(1))


def key_of(person):
    return person.run("id", "--export").stdout.strip()


def secret_of(person):
    return svx.identity_opener((person.config / "identity").read_text())


def encrypt(person, *options):
    return person.run("encrypt", *options, input=WAV, text=False).stdout


def check(person, data, *options):
    return json.loads(person.run("decrypt", "--check", "--json", *options, input=data,
                                 text=False).stdout)


@pytest.fixture
def signed(alice, bob, carol):
    """By Alice, whom Bob has saved, for Bob and Carol."""
    bob.run("peers", "add", "alice", key_of(alice))
    return encrypt(alice, "--sign", "-r", key_of(bob), "-r", key_of(carol))


def test_a_signer_is_shown_by_name_or_by_fingerprint(alice, bob, carol, signed):
    assert check(bob, signed, "--from", "alice")["signer"] == "alice"
    assert check(carol, signed)["signer"] == \
        json.loads(alice.run("id", "--json").stdout)["fingerprint"]
    assert check(bob, encrypt(alice, "-r", key_of(bob)))["signer"] is None
    done = bob.run("decrypt", "--from", "alice", input=signed, text=False)
    assert done.stdout == WAV and b"signed by alice" in done.stderr and b"Note" not in done.stderr
    assert b"before its signature is checked" in bob.run("decrypt", input=signed, text=False).stderr
    assert b"signature not checked" in bob.run("decrypt", "--salvage", input=signed,
                                               text=False).stderr
    info = bob.run("decrypt", "--info", input=signed, text=False).stdout.decode()
    for expected in "signer:     alice", "mono 16-bit WAV", "1.0 s, 96.0 kB", "date:       2":
        assert expected in info
    assert b"signed by you" in bob.run("decrypt", "--check", "--from", "me", "--from", "alice",
                                       input=encrypt(bob, "--sign"), text=False).stdout


def assert_refused(person, data, expected, *options):
    (person.home / "a.svx").write_bytes(data)
    before = sorted(person.home.iterdir())
    for how in (["a.svx"], ["--check", "--quiet", "a.svx"], ["a.svx", "-o", "-"], ["-"],
                ["--salvage", "a.svx"], ["--play", "--device", "nonesuch", "a.svx"]):
        done = person.run("decrypt", *options, *how, input=data, text=False, status=5)
        assert done.stdout in (b"", b"a.svx: FAILED\n")
        assert expected in done.stderr.decode() or "--salvage" in how
    assert sorted(person.home.iterdir()) == before


def test_a_strangers_file_is_refused(bob, carol, signed):
    assert_refused(bob, encrypt(carol, "-r", key_of(bob)), "is not signed", "--from", "alice")
    assert_refused(bob, encrypt(carol, "--sign", "-r", key_of(bob)), "not signed by alice",
                   "--from", "alice")


def test_a_body_that_another_recipient_replaced_is_refused(bob, carol, signed):
    forged = svx.File(signed).with_plaintext(WAV[:50_000], secret_of(carol))
    assert svx.File(forged).plaintext(secret_of(bob)) == WAV[:50_000]
    assert_refused(bob, forged, "false signature", "--from", "alice")
    bob.run("decrypt", "--check", input=forged, text=False, status=5)


def test_a_stripped_signature_is_refused(bob, carol, signed):
    stripped = svx.File(signed).without_signature(secret_of(carol))
    assert check(bob, stripped)["signer"] is None
    assert_refused(bob, stripped, "is not signed", "--from", "alice")
    assert_refused(bob, signed[:-svx.SIGNATURE], "truncated", "--from", "alice")


def test_a_forwarded_file_is_refused(bob, carol, signed):
    file, rsa = svx.File(signed), FIXTURES / "rsa.pem"
    key = file.file_key(secret_of(carol))
    forwarded = file.with_entries([file.entries[0], svx.rsa_entry(rsa.read_bytes(), key)], key)
    assert svx.File(forwarded).plaintext(svx.rsa_opener(rsa.read_bytes())) == WAV
    assert_refused(bob, forwarded, "not signed for you", "--from", "alice", "-i", rsa)
    assert_refused(bob, forwarded, "false signature", "--from", "alice")


def test_an_rsa_recipient_draws_a_warning_and_proves_no_fingerprint(alice):
    rsa = FIXTURES / "rsa.pem"
    done = alice.run("encrypt", "--quiet", "--sign", "-r", rsa, input=b"", text=False)
    assert b"ends post-quantum safety for the whole file" in done.stderr
    result = check(alice, done.stdout, "-i", rsa)
    assert result["signer"].startswith("signing:") and not result["post_quantum"]


def test_a_protected_identity_signs_with_a_supplied_passphrase(alice, bob):
    (alice.home / "pass").write_text("five random words are best")
    bob.run("peers", "add", "alice", key_of(alice))
    alice.run("id", "--protect", "--passphrase-file", "pass")
    data = encrypt(alice, "--sign", "-r", key_of(bob), "--passphrase-file", "pass")
    assert check(bob, data)["signer"] == "alice"
