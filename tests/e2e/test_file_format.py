"""Every format stays readable, and is what docs/file-format.md says it is."""
import hashlib
import json
import os
import pathlib
import subprocess
import time

import numpy as np
import pytest

import svx
from plain_xwing import XWingKey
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
    ("three-recipients", IDENTITY, 1000), ("three-recipients", RSA, 1000),
    ("x-wing", IDENTITY, 1000), ("signed", IDENTITY, 66000), ("signed", RSA, 66000),
    ("signed-ntru", IDENTITY, 1000), ("signed-passphrase", PASSPHRASE, 1000)])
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
    key = first.file_key(opener)
    assert key != second.file_key(opener)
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


def signer_of(public_key):
    keys = svx.key_list(public_key)
    return keys[1] + keys[7]


@pytest.mark.parametrize("name, secret", [("signed", IDENTITY), ("signed", RSA),
                                          ("signed-ntru", IDENTITY),
                                          ("signed-passphrase", PASSPHRASE)])
def test_both_readers_verify_the_stored_signatures(alice, name, secret):
    options, opener = secret
    path, signer = FIXTURES / f"{name}.svx", FIXTURES / "signer.pub"
    alice.run("decrypt", "--check", "--from", signer, *options, path)
    assert svx.File(path.read_bytes()).details(opener).signer == signer_of(signer.read_text())


@pytest.mark.parametrize("options", [[], ["--cipher", "aes-128-cbc"], ["--codec", "melp"]])
def test_the_second_reader_verifies_new_signatures(alice, options):
    key = alice.run("id", "--export", *IDENTITY[0]).stdout.strip()
    for sound in vowels(0.01), vowels(1.5):
        file = svx.File(alice.run("encrypt", "--sign", "--self", "-r", key, *options,
                                  input=wav_bytes(sound), text=False).stdout)
        details = file.details(IDENTITY[1])
        assert details.signer == signer_of(alice.run("id", "--export").stdout)
        assert details.date == pytest.approx(time.time(), abs=300)


def test_version_1_is_written_where_it_will_do(alice):
    def version(*options):
        return svx.File(alice.run("encrypt", *options, input=b"", text=False).stdout).version

    old_key = FIXTURES.parent / "keys-v1" / "ada.pub"
    assert version("-r", old_key, "-r", FIXTURES / "rsa.pem") == 1
    assert version("-r", old_key, "--self") == version("-r", old_key, "--sign") == 2


def test_the_stored_folder_opens_in_both_readers(alice):
    options, opener = IDENTITY
    folder = FIXTURES / "folder"
    alice.run("decrypt", *options, "--from", FIXTURES / "signer.pub", folder, "-o", "out")
    assert (alice.home / "out/sub/b").read_bytes() == pattern(200)
    assert (alice.home / "out/empty").is_dir() and os.access(alice.home / "out/a", os.X_OK)
    manifest = svx.File((folder / "svoice-manifest").read_bytes())
    members = svx.members(manifest.plaintext(opener))
    assert manifest.details(opener).purpose == 1
    assert {path: it.kind for path, it in members.items()} == {
        b"a": 3, b"empty": 1, b"sub": 1, b"sub/b": 2}
    assert members[b"sub/b"][1:] == (1700000000, 5, 200,
                                     svx.File((folder / "sub/b.svx").read_bytes()).digest())


def test_the_stored_call_recording_has_an_end_on_each_channel(alice):
    options, opener = IDENTITY
    path, near = FIXTURES / "call.svx", vowels(1)
    alice.run("decrypt", *options, path, "-o", "out.wav")
    sound = np.frombuffer((alice.home / "out.wav").read_bytes()[44:], "<i2").reshape(-1, 2) / 2**15
    assert len(sound) == len(near) == svx.File(path.read_bytes()).voice_samples(opener)
    assert likeness(sound[:, 0], near) > 0.85 and likeness(sound[:, 1], near[::-1]) > 0.85


def test_the_second_reader_matches_the_x_wing_vectors():
    if not os.environ["SVOICE_VECTORS"]:
        pytest.skip("no folder of vectors was given")
    path = pathlib.Path(os.environ["SVOICE_VECTORS"], "x-wing", "x-wing.json")
    for vector in json.loads(path.read_text()):
        key = XWingKey(bytes.fromhex(vector["seed"]))
        assert key.public.hex() == vector["pk"]
        assert key.decapsulate(bytes.fromhex(vector["ct"])).hex() == vector["ss"]
