"""Calls that are kept: encrypted with --record, or as WAV with --output."""
import re
import wave

import numpy as np
import pytest

from calls import (await_level, await_that, call, introduce, listen, read_wav, tone, tones_in,
                   write_wav)

ANYONE = "--auto-answer", "anyone"


def channels_of(path):
    with wave.open(str(path)) as file:
        sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        return sound.reshape(-1, file.getnchannels()).T


def test_each_call_goes_to_its_own_file_with_an_end_on_each_channel(alice, bob):
    introduce(bob, "alice", alice)
    write_wav(alice.home / "said.wav", tone(700, 1))
    write_wav(bob.home / "said.wav", tone(440, 30))
    with listen(bob, *ANYONE, "--record", "calls", "--input", "said.wav") as answering:
        for _ in range(2):
            assert call(alice, answering.address, "--input", "said.wav").finish().last("recording")
            path = answering.expect("summary")["recording"]
            assert re.fullmatch(r"calls/\d{4}-\d\d-\d\d-\d{6}-alice(-2)?\.wav\.svx", path)
    assert [it.suffix for it in (bob.home / "calls").iterdir()] == [".svx"] * 2
    assert "call recording" in bob.run("decrypt", path, "-o", "out.wav").stderr
    assert [tones_in(it, 440, 700) for it in channels_of(bob.home / "out.wav")] == [{440}, {700}]
    alice.run("decrypt", "--check", bob.home / path, status=5)


def test_a_kill_leaves_a_recording_that_can_be_salvaged(alice, bob):
    write_wav(alice.home / "said.wav", tone(700, 30))
    with listen(bob, *ANYONE, "--record", "calls") as answering, \
         call(alice, answering.address, "--input", "said.wav"):
        await_level(answering, loud=True)
        [path] = (bob.home / "calls").iterdir()
        two_chunks_later = path.stat().st_size + 23_000
        await_that(lambda: path.stat().st_size > two_chunks_later)
        answering.process.kill()
        answering.process.wait()
    assert "--salvage" in bob.run("decrypt", path, "-o", "out.wav", status=5).stderr
    bob.run("decrypt", "--salvage", path, "-o", "out.wav", status=5)
    near, far = channels_of(bob.home / "out.wav")
    assert len(far) > 1.4 * 48000 and tones_in(far, 700) and not tones_in(near, 700)


def test_a_confined_listener_starts_its_output_again_after_a_removal(alice, bob):
    heard = write_wav(bob.home / "heard.wav", tone(440, 1))
    write_wav(alice.home / "said.wav", tone(700, 0.5))
    with listen(bob, *ANYONE, "--output", "heard.wav") as answering:
        assert "will replace" in answering.expect("warning")["message"]
        for _ in range(2):
            call(alice, answering.address, "--input", "said.wav").finish()
            answering.expect("summary")
            assert 44 + 2 * len(read_wav(heard)) == heard.stat().st_size
            assert tones_in(read_wav(heard), 440, 700) == {700}
            heard.unlink()
    assert "starts again" in answering.log


def test_music_is_written_in_stereo(alice, bob):
    with wave.open(str(alice.home / "said.wav"), "wb") as file:
        file.setparams((2, 2, 48000, 0, "NONE", ""))
        file.writeframes((np.stack([tone(440, 1), tone(700, 1)], 1) * 32767).astype("<i2"))
    with listen(bob, *ANYONE, "--once", "--music", "--output", "heard.wav") as answering:
        call(alice, answering.address, "--music", "--input", "said.wav").finish()
        answering.finish()
    assert [tones_in(it, 440, 700) for it in channels_of(bob.home / "heard.wav")] == [{440}, {700}]


@pytest.mark.parametrize("damage", [lambda data: data[:-40_000], lambda data: data[:-1] + b"??"])
def test_playing_from_the_middle_notices_a_damaged_end(alice, damage):
    alice.run("encrypt", write_wav(alice.home / "a.wav", tone(440, 2)), "-o", "a.svx")
    (alice.home / "a.svx").write_bytes(damage((alice.home / "a.svx").read_bytes()))
    assert "--salvage" in alice.run("decrypt", "--play", "--device", "null", "--start", 1.3,
                                    "a.svx", status=5).stderr
