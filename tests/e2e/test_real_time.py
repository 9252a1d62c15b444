"""The audio threads never use the heap."""
import os
from pathlib import Path

import pytest

from calls import call, listen, speech, write_wav

WATCH = Path(os.environ["SVOICE_BUILD"]) / "tests" / "allocation_watch.so"
REPORT = "a watched thread used the heap"

pytestmark = pytest.mark.skipif(os.environ.get("SVOICE_SANITIZE", "none") != "none",
                                reason="a sanitizer owns the heap")


def watched_call(alice, bob, threads, *words):
    for person in alice, bob:
        person.env.update(LD_PRELOAD=str(WATCH), WATCHED_THREADS=threads)
    said = write_wav(alice.home / "said.wav", speech(1.5))
    with listen(bob, "--once", "--auto-answer", "anyone", "--output", "heard.wav",
                *words) as answering, \
         call(alice, answering.address, "--input", said, "--simulate", "loss=15,jitter=15,seed=2",
              *words) as calling:
        for end in calling, answering:
            end.expect("connected")
            end.await_threads("capture", "playback")
        calling.finish()
        assert answering.expect("summary")["frames_decoded"] > 0
        return calling.log + answering.finish().log


@pytest.mark.parametrize("words", [
    ("--device", "null", "--denoise"),  # real ALSA handles, and so the echo canceller
    ("--codec", "melp", "--cipher", "ntru"),
    ("--bitrate", "64", "--cipher", "rsa-2048"),
])
def test_capture_and_playback_do_not_allocate(alice, bob, words):
    assert REPORT not in watched_call(alice, bob, "capture playback", *words)


def test_the_watch_sees_a_thread_that_does(alice, bob):
    assert REPORT in watched_call(alice, bob, "svoice")
