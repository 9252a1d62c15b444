"""svoice encrypt and svoice decrypt, as people and scripts use them."""
import io
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import svx
from calls import await_that
from people import SVOICE
from sounds import decibels, likeness, read_wav, vowels, wav_bytes

CHUNK, STRIDE = 65536, 65560
SPEECH = vowels(3)
WAV = wav_bytes(SPEECH)


def stereo_wav_bytes(sound):
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    return data.getvalue()


def put(person, name, data=WAV):
    path = person.home / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def sealed(person, *options, name="a.wav", data=WAV):
    """Leaves only the encrypted file."""
    original = put(person, name, data)
    person.run("encrypt", *options, name)
    original.unlink()
    return person.home / f"{name}.svx"


def snapshot(person):
    return {path: path.read_bytes() for path in person.home.rglob("*") if path.is_file()}


def refused(person, *words, status, **options):
    """Checks that a command gives a cause and a hint, and changes nothing."""
    before = snapshot(person)
    done = person.run(*words, status=status, **options)
    assert snapshot(person) == before
    assert not done.stdout
    assert done.stderr.splitlines()[-1].startswith("svoice: hint: ")
    return done.stderr


def flip(path, *offsets):
    data = bytearray(path.read_bytes())
    for offset in offsets:
        data[offset] ^= 0x10
    path.write_bytes(data)


def export(person, to, name):
    return put(to, name, person.run("id", "--export").stdout.encode())


def test_a_recording_comes_back_and_the_key_is_explained_once(alice):
    alice.run("id")
    original = put(alice, "a.wav")
    said = alice.run("encrypt", "a.wav").stderr
    assert str(alice.config / "identity") in said and "backup" in said
    assert original.read_bytes() == WAV
    assert alice.run("encrypt", "--force", "a.wav").stderr == (
        "a.wav -> a.wav.svx: 3.0 s, 48 kHz mono 16-bit WAV, 288.0 kB, aes-256-gcm\n")
    original.unlink()
    assert "3.0 s, 48 kHz mono" in alice.run("decrypt", "a.wav.svx").stderr
    assert original.read_bytes() == WAV
    assert {path.stat().st_mode & 0o777 for path in alice.home.glob("a.*")} == {0o600}


@pytest.mark.parametrize("size", [0, CHUNK, 3_000_001])
def test_pipes_carry_any_bytes(alice, size):
    data = random.Random(size).randbytes(size)
    ciphertext = alice.run("encrypt", input=data, text=False).stdout
    assert alice.run("decrypt", "-", input=ciphertext, text=False).stdout == data


def test_many_files_go_into_a_folder_and_one_failure_stops_no_other(alice):
    names = [put(alice, f"in/{n}.wav", bytes([n]) * n) for n in range(40)]
    (alice.home / "out").mkdir()
    done = alice.run("encrypt", "--json", "-o", "out", "gone.wav", "in", *names, status=1)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["ok"] for line in lines] == [False, False] + [True] * 40
    assert "gone.wav" in lines[0]["error"] and "FOLDER/*" in lines[1]["hint"]
    assert lines[9] == {"input": str(names[7]), "ok": True, "output": "out/7.wav.svx", "bytes": 7,
                        "encrypted_bytes": (alice.home / "out/7.wav.svx").stat().st_size,
                        "seconds": None, "format": None, "codec": None, "cipher": "aes-256-gcm"}
    assert "2 of 42 files failed" in done.stderr
    alice.run("decrypt", *(alice.home / "out").iterdir())
    assert all((alice.home / "out" / path.name).read_bytes() == path.read_bytes() for path in names)


def test_a_pattern_that_is_used_again_skips_the_encrypted_copies(alice):
    put(alice, "iv/a"), put(alice, "iv/stray.svx")
    alice.run("encrypt", "iv/a")
    names = "iv/a", "iv/a.svx", "iv/stray.svx"
    assert "iv/a.svx: skipped" in alice.run("encrypt", *names, status=1).stderr
    assert alice.run("encrypt", "--force", "--quiet", *names).stderr == ""
    assert sorted(os.listdir(alice.home / "iv")) == ["a", "a.svx", "stray.svx", "stray.svx.svx"]
    alice.run("decrypt", "--force", "iv/stray.svx.svx")


def test_a_file_for_two_colleagues_opens_for_them_alone(alice, bob, carol):
    alice.run("peers", "add", "bob", export(bob, alice, "b.pub"))
    export(carol, alice, "carol.pub")
    export(carol, alice, "bob")  # a stray file cannot stand in for a saved peer
    put(alice, "a.wav")
    said = alice.run("encrypt", "-r", "bob", "-r", "carol.pub", "-r", "b.pub", "a.wav").stderr
    assert "not be able to open" in said
    ciphertext = (alice.home / "a.wav.svx").read_bytes()
    assert len(svx.File(ciphertext).entries) == 2
    for colleague in bob, carol:
        assert colleague.run("decrypt", input=ciphertext, text=False).stdout == WAV
    alice.run("id")
    assert "wrong key" in refused(alice, "decrypt", "a.wav.svx", "-o", "b", status=5)
    alice.run("decrypt", "--check", "-i", alice.config / "identity", "-i", bob.config / "identity",
              "a.wav.svx")
    assert "not be able" not in alice.run("encrypt", "-r", "bob", "--self", "--force",
                                          "a.wav").stderr
    alice.run("decrypt", "--check", "a.wav.svx")


def test_decrypt_makes_no_identity(alice, bob):
    assert "no identity" in refused(bob, "decrypt", sealed(alice), status=5)
    assert not bob.config.exists()


def test_a_passphrase_comes_from_a_file_or_a_descriptor(alice):
    put(alice, "pass", "correct horse é\r\n".encode())
    put(alice, "wrong", "correct horse é \n".encode())
    put(alice, "a.wav"), put(alice, "b.wav")
    alice.run("encrypt", "--passphrase-file", "pass", "a.wav", "b.wav")
    first, second = (svx.File((alice.home / f"{n}.wav.svx").read_bytes()) for n in "ab")
    assert first.entries[0][1][16:24] == bytes.fromhex("00040000 00000003")
    assert first.entries[0][1][24:] != second.entries[0][1][24:]
    reading, writing = os.pipe()
    os.write(writing, "correct horse é".encode())
    os.close(writing)
    assert alice.run("decrypt", "--passphrase-fd", reading, pass_fds=[reading], text=False,
                     input=second.data).stdout == WAV
    os.close(reading)
    said = refused(alice, "decrypt", "--passphrase-file", "wrong", "-o", "c", "a.wav.svx", status=5)
    assert "wrong passphrase" in said and "ends with a blank" in said
    assert "no terminal" in refused(alice, "decrypt", "-o", "c", "a.wav.svx", status=2)
    assert not alice.config.exists()


def test_accents_in_a_passphrase_match_however_they_are_stored(alice):
    put(alice, "composed", "caf\u00e9 con leche".encode())
    put(alice, "apart", "cafe\u0301 con leche".encode())
    data = alice.run("encrypt", "--passphrase-file", "apart", input=b"words", text=False).stdout
    assert alice.run("decrypt", "--passphrase-file", "composed", input=data,
                     text=False).stdout == b"words"


@pytest.mark.parametrize("words, status, expected", [
    ("encrypt a.wav b.svx", 2, "-o b.svx"),
    ("encrypt a.wav -", 2, "-o -"),
    ("decrypt a.wav.svx b.wav", 2, "-o b.wav"),
    ("encrypt a.wav a.wav -o b.svx", 2, "cannot all be written"),
    ("encrypt a.wav -o nowhere/", 1, "no folder"),
    ("encrypt a.wav -o nowhere/b", 1, "cannot create"),
    ("encrypt -p -r bob a.wav", 2, "cannot be mixed"),
    ("encrypt --passphrase-file -", 2, "both the passphrase and an input"),
    ("encrypt -i - -o b", 2, "both a key and an input"),
    ("encrypt --passphrase-fd 4 a.wav", 2, "not open"),
    ("encrypt --passphrase-fd 0 --passphrase-file p a.wav", 2, "cannot go together"),
    ("encrypt -r nobody a.wav", 1, "neither a saved peer nor a file"),
    ("encrypt --cipher ntru a.wav", 2, "already wrapped with NTRU"),
    ("encrypt --cipher rsa-2048 a.wav", 2, "-r KEY.pem"),
    ("encrypt --cipher des a.wav", 2, "aes-128-ctr"),
    ("encrypt --bitrate 16 a.wav", 2, "--codec"),
    ("encrypt --channel 2 a.wav", 2, "--codec"),
    ("decrypt --start 5 a.wav", 2, "add --play"),
    ("decrypt --play --start 1:75 a.wav", 2, "1:02:03.5"),
    ("decrypt --from nobody a.wav", 1, "neither a saved peer nor a file"),
    ("encrypt .", 2, "name a folder for the output"),
    ("encrypt . -o -", 2, "cannot go to standard output"),
    ("encrypt" + " -r bob" * 257 + " a.wav", 2, "at most 256"),
    ("decrypt a.wav", 1, "not a file that svoice encrypted"),
    ("decrypt --check --play a.wav", 2, "cannot go together"),
], ids=lambda value: str(value)[:30])
def test_mistakes_are_explained_and_do_nothing(alice, words, status, expected):
    put(alice, "a.wav")
    assert expected in refused(alice, *words.split(), status=status)


def test_json_and_data_do_not_share_standard_output(alice):
    assert "-o" in json.loads(alice.run("encrypt", "--json", input="x", status=2).stdout)["hint"]


def test_only_force_replaces_a_file_and_nothing_replaces_an_input_or_a_key(alice):
    original = put(alice, "a.wav")
    alice.run("encrypt", "a.wav")
    assert "--force" in refused(alice, "encrypt", "a.wav", status=1)
    assert "--force" in refused(alice, "decrypt", "a.wav.svx", status=1)
    assert "may have gaps" in refused(alice, "decrypt", "--salvage", "a.wav.svx", status=1)
    os.link(original, alice.home / "hard")
    os.symlink("a.wav", alice.home / "soft")
    for name in "a.wav", "../alice/a.wav", "hard", "soft":
        assert "an input" in refused(alice, "encrypt", "--force", "a.wav", "-o", name, status=1)
    with open(original) as same:
        assert "an input" in refused(alice, "encrypt", "--force", "-o", "a.wav", stdin=same,
                                     status=1)
    with open(original, "a") as same:
        assert "an input" in refused(alice, "encrypt", "a.wav", "-o", "-", stdout=same, status=1)
    for command, name in ("encrypt", "a.wav"), ("decrypt", "a.wav.svx"):
        assert "secret key" in refused(alice, command, "--force", name, "-o",
                                       alice.config / "identity", status=1)


def test_nothing_replaces_a_key_that_is_not_in_use_or_hides_plaintext(alice, bob):
    path = sealed(alice)
    bob.run("id")
    other = put(alice, "other", (bob.config / "identity").read_bytes())
    for command in "encrypt", "decrypt":
        assert "a secret key" in refused(alice, command, "--force", path, "-o", other, status=1)
    assert "would not be encrypted" in refused(alice, "decrypt", path, "-o", "b.svx", status=2)


def test_nothing_replaces_the_passphrase_file(alice):
    put(alice, "a.wav")
    with open(put(alice, "pass", b"correct horse")) as passphrase:
        for option in ("--passphrase-file", "pass"), ("--passphrase-fd", passphrase.fileno()):
            assert "the passphrase file" in refused(
                alice, "encrypt", *option, "--force", "a.wav", "-o", "pass", status=1,
                pass_fds=[passphrase.fileno()])


def test_nothing_replaces_a_key_that_was_made_on_the_way(alice):
    put(alice, "a.wav")
    assert "secret key" in alice.run("encrypt", "-i", "key", "--force", "a.wav", "-o", "key",
                                     status=1).stderr
    alice.run("id", "-i", "key")


def test_an_input_that_changes_is_no_success(alice):
    original = put(alice, "a", bytes(12_000_000))
    os.mkfifo(alice.home / "fifo")
    with subprocess.Popen([SVOICE, "encrypt", "--json", "a", "-o", "fifo"], cwd=alice.home,
                          env=alice.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as busy:
        with open(alice.home / "fifo", "rb") as ciphertext, open(original, "ab") as recorder:
            ciphertext.read(1)
            os.write(recorder.fileno(), b"more")
            ciphertext.read()
        report, said = busy.communicate(timeout=60)
    assert (busy.returncode, json.loads(report)["ok"]) == (1, False)
    assert b"changed while it was read" in said


def test_a_file_for_a_key_does_not_pass_for_one_under_the_passphrase(alice):
    put(alice, "pass", b"correct horse")
    assert "not the passphrase" in alice.run("decrypt", "--passphrase-file", "pass",
                                             sealed(alice)).stderr


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_report_that_cannot_be_written_is_a_failure(alice, options):
    with open("/dev/full", "w") as full:
        assert "standard output" in refused(alice, "decrypt", "--check", *options, sealed(alice),
                                            stdout=full, status=1)


def test_two_inputs_of_one_name_do_not_replace_each_other(alice):
    put(alice, "x/a", b"first"), put(alice, "y/a", b"second")
    assert "earlier file" in alice.run("encrypt", "--force", "x/a", "y/a", "-o", ".",
                                       status=1).stderr
    assert alice.run("decrypt", "a.svx", "-o", "-").stdout == "first"


def test_closed_standard_streams_do_not_lead_into_the_output(alice):
    put(alice, "a.wav")
    alice.run("encrypt", "a.wav", preexec_fn=lambda: os.closerange(0, 3))
    alice.run("decrypt", "--check", "a.wav.svx")


def test_a_fifo_is_written_to_and_not_replaced(alice):
    ciphertext = sealed(alice, data=b"words")
    os.mkfifo(alice.home / "fifo")
    reading = os.open(alice.home / "fifo", os.O_RDONLY | os.O_NONBLOCK)
    alice.run("decrypt", "--force", ciphertext, "-o", "fifo")
    assert os.read(reading, 100) == b"words"
    os.close(reading)


def test_each_fault_has_its_own_message_and_creates_nothing(alice):
    path = sealed(alice)
    put(alice, "a.wav", b"the older copy")
    file = svx.File(path.read_bytes())
    whole, second = file.data, file.header_len + STRIDE
    entry = file.entries[0]

    def passphrase(kib, passes):
        return svx.PASSPHRASE, bytes(16) + kib.to_bytes(4, "big") + passes.to_bytes(4, "big") + \
            bytes(64)

    for data, status, expected in [
        (whole[:second + 99] + b"??????" + whole[second + 105:], 5, f"damaged at byte {second} "),
        (whole[:99] + b"??????" + whole[105:], 5, "damaged in its header"),
        (whole[:second], 5, f"truncated: it ends at byte {second},"),
        (whole[:-1], 5, "truncated"),
        (whole[:500], 5, "truncated"),
        (whole[:second] + whole[second + STRIDE:], 5, "missing or out of order"),
        (whole + b"\n", 5, "extra bytes"),
        (whole.replace(b"\r\n", b"\n"), 5, "as text"),
        (file.with_header_byte(8, 3), 1, "newer format (3)"),
        (file.with_header_byte(9, 99), 1, "cipher (number 99)"),
        (file.with_header_byte(10, 9), 1, "codec (number 9"),
        (file.with_header_byte(12, 1), 1, "newer"),
        (file.with_header_byte(14, 1), 1, "newer"),
        (file.with_header_byte(9, 3), 5, "tampered"),
        (file.with_entries([entry, entry]), 5, "tampered"),
        (file.with_entries([(77, b"new")]), 1, "kind of key that is newer"),
        (file.with_entries([entry] * 3000), 5, "3000 recipients"),
        (file.with_entries([passphrase(2**32 - 1, 3)]), 5, "4294967295 KiB of memory"),
        (file.with_entries([passphrase(8, 10**6)]), 5, "1000000 passes"),
        (file.with_entries([passphrase(8, 1), entry]), 5, "mixes a passphrase"),
    ]:
        path.write_bytes(data)
        assert expected in refused(alice, "decrypt", "--force", path.name, status=status)


def test_a_failed_write_leaves_nothing(alice):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    ciphertext = sealed(alice, data=bytes(2_000_000))
    for words in ("encrypt", ciphertext), ("decrypt", ciphertext):
        assert "cannot write" in refused(alice, *words, status=1, preexec_fn=limit_file_size)
        with open("/dev/full", "w") as full:
            assert "free some space" in refused(alice, *words, "-o", "-", stdout=full, status=1)


def is_asleep(process):
    return all("(sleeping)" in status.read_text()
               for status in Path(f"/proc/{process.pid}/task").glob("*/status"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("command", ["encrypt", "decrypt"])
def test_a_signal_leaves_nothing(alice, command, stop):
    ciphertext = sealed(alice, data=bytes(12_000_000)).read_bytes()
    before = snapshot(alice)
    with subprocess.Popen([SVOICE, command, "-o", "out"], cwd=alice.home, env=alice.env, bufsize=0,
                          stdin=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as busy:
        busy.stdin.write(ciphertext[:-1])  # more than it can hold without writing
        await_that(lambda: is_asleep(busy))
        busy.send_signal(stop)
        assert busy.wait(60) == -stop
    assert snapshot(alice) == before


def test_a_reader_that_leaves_early_ends_it_quietly(alice):
    with subprocess.Popen([SVOICE, "decrypt", sealed(alice, data=bytes(8_000_000)), "-o", "-"],
                          env=alice.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as busy:
        busy.stdout.read(2_000_000)
        busy.stdout.close()
        assert (busy.wait(60), busy.stderr.read()) == (-signal.SIGPIPE, b"")


def test_check_prints_a_line_for_each_file_and_writes_nothing(alice):
    good, bad = sealed(alice, name="\x1b[2Jgood"), sealed(alice, name="bad")
    flip(bad, -1)
    before = snapshot(alice)
    assert alice.run("decrypt", "--check", bad.name, good.name, status=5).stdout.splitlines() == [
        "bad.svx: FAILED",
        r"\x1b[2Jgood.svx: OK (3.0 s, 48 kHz mono 16-bit WAV, 288.0 kB, aes-256-gcm)"]
    assert snapshot(alice) == before


@pytest.mark.parametrize("codec, options", [("opus", []), ("opus", ["--bitrate", "12"]),
                                            ("melp", [])])
def test_a_voice_message_is_small_and_sounds_like_the_original(alice, codec, options):
    said = alice.run("encrypt", "--codec", codec, *options, "-o", "memo.flac.svx", text=False,
                     input=wav_bytes(vowels(3, 16000), 16000)).stderr
    assert b"lossy" in said and b"warning" not in said
    file = svx.File((alice.home / "memo.flac.svx").read_bytes())
    bytes_a_minute = {7: 20_000, 34: 95_000, 90: 245_000}[file.frame_bytes]
    assert len(file.data) - file.header_len <= bytes_a_minute * 3 / 60
    result = json.loads(alice.run("decrypt", "--json", "memo.flac.svx").stdout)
    assert (result["output"], result["codec"], result["seconds"]) == ("memo.flac.wav", codec, 3)
    sound = read_wav(alice.home / "memo.flac.wav")
    assert len(sound) == len(SPEECH)
    assert decibels(sound) == pytest.approx(decibels(SPEECH), abs=2)
    assert likeness(sound, SPEECH) > 0.85


def test_a_voice_message_can_take_one_channel(alice):
    stereo = np.stack([np.zeros(len(SPEECH)), SPEECH], axis=1)
    for channel, is_heard in (1, False), (2, True):
        path = sealed(alice, "--force", "--codec", "opus", "--channel", channel,
                      data=stereo_wav_bytes(stereo[:24000]))
        alice.run("decrypt", "--force", path, "-o", "out.wav")
        assert (np.abs(read_wav(alice.home / "out.wav")).max() > 0.01) == is_heard


def test_a_voice_message_needs_sound_and_warns_of_what_is_lost(alice):
    alice.run("id")
    put(alice, "cut.wav", WAV[:9001])
    assert "cut off" in alice.run("encrypt", "--codec", "opus", "cut.wav").stderr
    assert "lossy" in refused(alice, "decrypt", "cut.wav.svx", status=1)
    put(alice, "whistle.wav", wav_bytes(0.3 * np.sin(2 * np.pi * 15 / 48 * np.arange(9600))))
    assert "dB quieter" in alice.run("encrypt", "--codec", "melp", "whistle.wav").stderr
    assert "not a kind of sound file" in refused(alice, "encrypt", "--codec", "opus",
                                                 input="minutes of the meeting", status=1)


@pytest.mark.parametrize("width, silence", [(2, b"\0"), (1, b"\x80")])
def test_salvage_puts_silence_where_it_says(alice, width, silence):
    wav = wav_bytes(SPEECH, width=width)
    path = sealed(alice, data=wav)
    flip(path, 100_000)
    expected = wav[:CHUNK] + silence * CHUNK + wav[2 * CHUNK:]
    done = alice.run("decrypt", "--salvage", "--json", path, status=5)
    assert (alice.home / "a.wav").read_bytes() == expected
    assert json.loads(done.stdout)["gaps"] == [pytest.approx(
        {"offset": CHUNK, "bytes": CHUNK, "start_seconds": (CHUNK - 44) / 48000 / width,
         "seconds": CHUNK / 48000 / width}, abs=0.001)]
    assert ("0:00.68 to 0:01.36" if width == 2 else "0:01.36 to 0:02.73") in done.stderr
    assert alice.run("decrypt", "--salvage", input=path.read_bytes(), text=False,
                     status=5).stdout == expected


def test_salvage_keeps_a_voice_message_in_time(alice):
    speech = vowels(8, 8000)
    path = sealed(alice, "--codec", "melp", data=wav_bytes(speech, 8000))
    alice.run("decrypt", path, "-o", "whole.wav")
    flip(path, svx.File(path.read_bytes()).header_len + 50)
    assert "0:00.00 to 0:05.7" in alice.run("decrypt", "--salvage", path, status=5).stderr
    whole, salvaged = read_wav(alice.home / "whole.wav"), read_wav(alice.home / "a.wav")
    assert len(salvaged) == len(whole) and not salvaged[:5 * 48000].any()
    assert likeness(salvaged[6 * 48000:], whole[6 * 48000:]) > 0.95


@pytest.mark.parametrize("options, index", [([], 70_000), (["--codec", "melp"], 8000)])
def test_salvage_makes_no_more_than_4_gib_of_silence(alice, options, index):
    path = sealed(alice, *options)
    file = svx.File(path.read_bytes())
    key = file.file_key(svx.identity_opener((alice.config / "identity").read_text()))
    counter = 2 * index + 1
    head = (counter << 24 | 18).to_bytes(8, "big")
    path.write_bytes(file.data[:file.header_len] + head + AESGCM(
        svx.hkdf(file.data[:15], key, b"chunks")).encrypt(counter.to_bytes(12, "big"), bytes(2),
                                                          head))
    assert "no chunk left" in refused(alice, "decrypt", "--salvage", path, "-o", "/dev/null",
                                      status=5)


def play(person, *words, **options):
    """What reaches the speaker, in two columns."""
    heard = person.home.parent / "heard.raw"
    put(person, ".asoundrc", f"""pcm.!default {{ type plug
        slave {{ pcm {{ type file slave.pcm null file "{heard}" }}
                 format S16_LE rate 48000 channels 2 }} }}""".encode())
    before = snapshot(person)
    person.run("decrypt", "--play", *words, **options)
    assert snapshot(person) == before
    return np.frombuffer(heard.read_bytes(), "<i2").reshape(-1, 2) / 2**15


@pytest.mark.parametrize("options", [[], ["--codec", "opus"]])
def test_play_reaches_the_speaker_and_not_the_disk(alice, options):
    speech = vowels(0.4)
    played = play(alice, sealed(alice, *options, data=wav_bytes(speech)))
    assert np.sum(played**2, axis=0) == pytest.approx([np.sum(speech**2)] * 2, rel=0.25)


def test_play_keeps_stereo(alice):
    speech = vowels(0.3)
    played = play(alice, sealed(alice, data=stereo_wav_bytes(np.stack([speech, 0 * speech], 1))))
    assert np.sum(played**2, axis=0) == pytest.approx([np.sum(speech**2), 0], rel=0.01)


@pytest.mark.parametrize("kind", ["wav", "opus", "flac", "pipe"])
def test_play_starts_where_it_is_told_and_decrypts_nothing_before(alice, kind):
    speech = vowels(0.6)
    hiss = np.random.default_rng(1).uniform(-0.5, 0.5, 13 * 48000)
    data = wav_bytes(np.concatenate([hiss, speech]))
    if kind == "flac":
        if not shutil.which("ffmpeg"):
            pytest.skip("ffmpeg is not installed")
        subprocess.run(["ffmpeg", "-i", put(alice, "in.wav", data), alice.home / "in.flac"],
                       check=True, capture_output=True)
        data = (alice.home / "in.flac").read_bytes()
    path = sealed(alice, *["--codec", "opus"] * (kind == "opus"), data=data)
    if kind == "pipe":
        played = play(alice, "--start", "0:13.2", input=path.read_bytes(), text=False)
    else:
        flip(path, path.stat().st_size // 4)
        played = play(alice, "--start", "0:13.2", path)
        assert "lasts only 13.6 s" in refused(alice, "decrypt", "--play", "--start", 14, path,
                                              status=2)
    assert np.sum(played[:, 0]**2) == pytest.approx(np.sum(speech[9600:]**2),
                                                    rel=0.25 if kind == "opus" else 0.001)


def test_play_reports_what_is_wrong(alice):
    text, sound = sealed(alice, name="text", data=b"words " * 100_000), sealed(alice)
    words = "decrypt", "--play", "--device"
    assert "not a kind of sound" in refused(alice, *words, "none", text, status=1)
    assert "nonesuch" in refused(alice, *words, "nonesuch", sound, status=3)
    flip(sound, 5000)
    assert "damaged at byte" in refused(alice, *words, "none", sound, status=5)
