"""svoice on this processor with svoice on another, under qemu-user. scripts/check-cross runs it."""
import os
import random
import subprocess

import pytest

import calls

FOREIGN = (os.environ["SVOICE_QEMU"], os.environ["SVOICE_FOREIGN"])
# Before a command, this runs the foreign program in place of the command's first word.
INSTEAD = ("sh", "-c", 'exec "$SVOICE_QEMU" "$SVOICE_FOREIGN" "$@"')
FILE_CIPHERS = ["aes-256-gcm", "aes-128-cbc", "aes-128-ctr", "speedy-7-192"]


def here(person, *words):
    return person.run(*words).stdout


def there(person, *words):
    done = subprocess.run([*FOREIGN, *words], cwd=person.home, env=person.env, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


both_ways = pytest.mark.parametrize("writer, reader", [(here, there), (there, here)])


@both_ways
def test_an_identity_moves(alice, writer, reader):
    assert writer(alice, "id", "--export") == reader(alice, "id", "--export")


@both_ways
@pytest.mark.parametrize("cipher", FILE_CIPHERS)
def test_a_file_moves(alice, writer, reader, cipher):
    plain = random.Random(1).randbytes(150_001)
    (alice.home / "plain").write_bytes(plain)
    writer(alice, "encrypt", "--cipher", cipher, "plain")
    reader(alice, "decrypt", "plain.svx", "-o", "back")
    assert (alice.home / "back").read_bytes() == plain


@both_ways
@pytest.mark.parametrize("codec, least", [("opus", 0.9), ("melp", 0.75)])
def test_a_voice_message_moves(alice, writer, reader, codec, least):
    said = calls.speech(1.5)
    calls.write_wav(alice.home / "said.wav", said)
    writer(alice, "encrypt", "--codec", codec, "said.wav", "-o", "message.svx")
    reader(alice, "decrypt", "message.svx", "-o", "heard.wav")
    assert calls.likeness(said, calls.read_wav(alice.home / "heard.wav")) > least


# An emulator may not keep up with speech, so this judges the packets and not the sound.
@pytest.mark.parametrize("cipher", ["aes-256-gcm", "ntru"])
@pytest.mark.parametrize("listening, calling", [(INSTEAD, ()), ((), INSTEAD)])
def test_a_call_connects(alice, bob, listening, calling, cipher):
    with calls.listen(bob, "--once", "--auto-answer", "anyone", prefix=listening) as listener, \
            calls.call(alice, listener.address, "--cipher", cipher, "--duration", 1,
                       prefix=calling) as caller:
        assert caller.expect("connected")["words"] == listener.expect("connected")["words"]
        for end in caller, listener:
            summary = end.finish().last("summary")
            assert summary["packets_received"] > 0
            assert summary["dropped_forged"] == summary["dropped_malformed"] == 0
