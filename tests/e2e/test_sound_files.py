"""Sound files as phones and other programs make them, here with FFmpeg."""
import shutil
import socket
import subprocess

import pytest

import calls
from sounds import likeness, read_wav, vowels, wav_bytes

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")

SECONDS = 2.4
SAID = vowels(SECONDS)
AMR_FRAME = b"\x3c" + bytes(31)  # 20 ms at 12.2 kbit/s


def made(person, name, *options):
    subprocess.run(["ffmpeg", "-v", "error", "-i", "-", *options, name], input=wav_bytes(SAID),
                   cwd=person.home, check=True)
    return (person.home / name).read_bytes()


def spoken(person, data, is_piped=False):
    """What a voice message keeps of the file, and what svoice says of it."""
    (person.home / "memo").write_bytes(data)
    source = {"input": data} if is_piped else {}
    said = person.run("encrypt", "--codec", "opus", "--force", "-o", "memo.svx",
                      "-" if is_piped else "memo", text=False, **source).stderr.decode()
    person.run("decrypt", "--force", "memo.svx")
    return read_wav(person.home / "memo.wav"), said


@pytest.mark.parametrize("name, options, is_piped", [
    ("a.m4a", (), False), ("a.m4a", (), True), ("a.webm", (), True), ("a.aac", (), False),
    ("a.oga", ("-c:a", "flac"), False), ("a.oga", ("-c:a", "flac"), True)])
def test_a_memo_is_read(alice, name, options, is_piped):
    sound, said = spoken(alice, made(alice, name, *options), is_piped)
    assert SECONDS <= len(sound) / 48000 < SECONDS + 0.05 and "warning" not in said
    assert likeness(sound[:len(SAID)], SAID) > 0.8


def test_an_amr_memo_is_read(alice):
    assert len(spoken(alice, b"#!AMR\n" + AMR_FRAME * 50)[0]) == 48000


@pytest.mark.parametrize("kind", ["mp3", "flac", "ogg"])
def test_joined_files_of_different_rates_are_read_whole(alice, kind):
    first, second = made(alice, f"a.{kind}", "-ac", "2"), made(alice, f"b.{kind}", "-ar", "22050")
    sound, said = spoken(alice, first + b"TAG" + bytes(125) + second + first)
    assert len(sound) == pytest.approx(3 * len(SAID), abs=3) and "warning" not in said
    assert likeness(sound[-len(SAID):], SAID) > 0.9


@pytest.mark.parametrize("kind", ["ogg", "opus", "webm"])
def test_a_file_that_was_cut_off_draws_a_warning(alice, kind):
    whole = made(alice, f"a.{kind}")
    last_page = whole.rfind(b"OggS")
    for kept in [len(whole) * 4 // 5] + [last_page] * (last_page > 0):
        sound, said = spoken(alice, whole[:kept])
        assert len(sound) > 40000 and "cut off" in said


def test_what_is_missing_is_named(alice):
    (alice.home / "cut.m4a").write_bytes(made(alice, "a.m4a")[:5000])
    assert "moov" in alice.run("encrypt", "--codec", "opus", "cut.m4a", status=1).stderr
    alice.env["PATH"] = str(alice.home)
    said = alice.run("encrypt", "--codec", "opus", "a.m4a", status=1).stderr
    assert "a.m4a is an MP4 file" in said and "install FFmpeg" in said


def test_a_playlist_is_not_followed(alice):
    with socket.create_server(("127.0.0.1", 0)) as server:
        (alice.home / "a.m3u8").write_text(
            "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n"
            f"http://127.0.0.1:{server.getsockname()[1]}/a.ts\n#EXT-X-ENDLIST\n")
        alice.run("encrypt", "--codec", "opus", "a.m3u8", status=1)
        server.setblocking(False)
        pytest.raises(BlockingIOError, server.accept)


def test_a_confined_listener_speaks_a_memo_to_each_caller(alice, bob):
    made(bob, "a.m4a", "-t", "1.2")
    with calls.listen(bob, "--auto-answer", "anyone", "--input", "a.m4a") as answering:
        for _ in range(2):
            with calls.call(alice, answering.address, "--output", "heard.wav") as calling:
                calling.finish()
            answering.expect("summary")
            assert calls.likeness(SAID[:48000], calls.read_wav(alice.home / "heard.wav")) > 0.8
