"""Format 1 stays readable, and is what docs/file-format.md says it is."""
import hashlib
import pathlib
import subprocess

import pytest

import svx
from sounds import decibels, likeness, read_wav, vowels, wav_bytes

FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures" / "files"
SUITES = ["aes-256-gcm", "aes-128-cbc", "aes-128-ctr", "speedy-7-192"]
IDENTITY = ["-i", FIXTURES / "identity"], svx.identity_opener((FIXTURES / "identity").read_text())
RSA = ["-i", FIXTURES / "rsa.pem"], svx.rsa_opener((FIXTURES / "rsa.pem").read_bytes())
PASSPHRASE = (["--passphrase-file", FIXTURES / "passphrase"],
              svx.passphrase_opener((FIXTURES / "passphrase").read_bytes().rstrip(b"\n")))


def pattern(size):
    return hashlib.shake_128(b"svoice").digest(size)


@pytest.mark.parametrize("name, secret, size", [
    ("aes-256-gcm", IDENTITY, 66000), ("aes-128-cbc", IDENTITY, 66000),
    ("aes-128-ctr", IDENTITY, 66000), ("speedy-7-192", IDENTITY, 1000), ("empty", IDENTITY, 0),
    ("rsa", RSA, 1000), ("passphrase", PASSPHRASE, 1000),
    ("three-recipients", IDENTITY, 1000), ("three-recipients", RSA, 1000)])
def test_both_readers_open_the_stored_files(alice, name, secret, size):
    options, opener = secret
    data = (FIXTURES / f"{name}.svx").read_bytes()
    assert alice.run("decrypt", *options, input=data, text=False).stdout == pattern(size)
    assert svx.File(data).plaintext(opener) == pattern(size)


@pytest.mark.parametrize("codec", ["opus", "melp"])
def test_stored_voice_messages_still_sound_right(alice, codec):
    options, opener = IDENTITY
    path, original = FIXTURES / f"{codec}.svx", vowels(6)
    alice.run("decrypt", *options, path, "-o", "out.wav")
    sound = read_wav(alice.home / "out.wav")
    assert len(sound) == len(original) == svx.File(path.read_bytes()).voice_samples(opener)
    assert decibels(sound) == pytest.approx(decibels(original), abs=2)
    assert likeness(sound, original) > 0.85


@pytest.mark.parametrize("suite", SUITES)
def test_the_second_reader_opens_new_files(alice, suite):
    options, opener = IDENTITY
    for size in (0, 1000) if suite == "speedy-7-192" else (0, 65535, 65536, 1_200_000):
        done = alice.run("encrypt", *options, "--cipher", suite, input=pattern(size), text=False)
        file = svx.File(done.stdout)
        assert (file.suite, file.plaintext(opener)) == (SUITES.index(suite) + 1, pattern(size))
        assert (b"for study" in done.stderr) == (suite == "speedy-7-192")


def test_the_second_reader_finds_the_length_of_a_new_voice_message(alice):
    options, opener = IDENTITY
    data = alice.run("encrypt", *options, "--codec", "opus", input=wav_bytes(vowels(0.25)),
                     text=False).stdout
    assert svx.File(data).voice_samples(opener) == 12000


def test_every_file_has_its_own_key_and_unknown_entries_are_skipped(alice):
    options, opener = IDENTITY
    first, second = (svx.File(alice.run("encrypt", *options, input=b"same", text=False).stdout)
                     for _ in range(2))
    key = first.file_key(*opener)
    assert key != second.file_key(*opener)
    later = first.with_entries([(200, b"from a later release"), *first.entries], key)
    assert alice.run("decrypt", *options, input=later, text=False).stdout == b"same"


def test_a_public_key_from_openssl_is_a_recipient(alice):
    options, opener = RSA
    subprocess.run(["openssl", "pkey", "-in", FIXTURES / "rsa.pem", "-pubout", "-out",
                    alice.home / "public.pem"], check=True)
    data = alice.run("encrypt", "-r", "public.pem", input=b"words", text=False).stdout
    assert svx.File(data).plaintext(opener) == b"words"
    assert alice.run("decrypt", *options, input=data, text=False).stdout == b"words"
    assert b"-i KEY.pem" in alice.run("decrypt", input=data, text=False, status=5).stderr


def test_openssl_and_our_kernels_open_each_others_files(alice):
    for suite in SUITES[:3]:
        for writer, reader in (["--impl", "openssl"], []), ([], ["--impl", "openssl"]):
            data = alice.run("encrypt", "--cipher", suite, *writer, input=pattern(1_200_000),
                             text=False).stdout
            assert alice.run("decrypt", *reader, input=data, text=False).stdout == \
                pattern(1_200_000)
