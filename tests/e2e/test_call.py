"""Two real processes call each other."""
import os
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from calls import call, likeness, listen, read_wav, speech, write_wav

ANYONE = ("--auto-answer", "anyone")


def talk(alice, bob, caller=(), listener=(), seconds=1.6):
    """Each speaks to the other. Gives both ends, and the worse likeness of the two directions."""
    hers, his = speech(seconds, 1), speech(seconds + 2, 2)
    with listen(bob, "--once", *ANYONE, "--input", write_wav(bob.home / "said.wav", his),
                "--output", "heard.wav", *listener) as answering, \
         call(alice, answering.address, "--input", write_wav(alice.home / "said.wav", hers),
              "--output", "heard.wav", *caller) as calling:
        calling.finish()
        answering.finish()
    return calling, answering, min(likeness(hers, read_wav(bob.home / "heard.wav")),
                                   likeness(his[:len(hers)], read_wav(alice.home / "heard.wav")))


def test_speech_arrives_both_ways_and_the_words_agree(alice, bob):
    calling, answering, score = talk(alice, bob)
    assert score > 0.85
    words = calling.last("connected")["words"]
    assert len(words.split()) == 4 and words == answering.last("connected")["words"]
    assert calling.last("connected")["packet_bytes"] == 116
    assert calling.last("ended")["reason"] == "hung_up"
    assert answering.last("ended")["reason"] == "peer_hung_up"
    assert answering.events[-1]["event"] == "summary"
    assert words in calling.log


@pytest.mark.parametrize("ours, theirs", [("openssl", "portable"), ("reference", None)])
def test_different_kernels_understand_each_other(alice, bob, ours, theirs):
    assert talk(alice, bob, ("--impl", ours), ("--impl", theirs) if theirs else ())[2] > 0.85


@pytest.mark.parametrize("cipher", ["aes-128-cbc", "aes-128-ctr", "speedy-7-192", "ntru",
                                    "rsa-2048", "rsa-1024"])
def test_every_suite_carries_speech(alice, bob, cipher):
    is_for_study = cipher in ("speedy-7-192", "rsa-1024")
    option = ("--cipher", cipher)
    calling, answering, score = talk(alice, bob, option, option if is_for_study else ())
    assert score > 0.85
    assert answering.last("connected")["cipher"] == cipher
    assert ("for study" in calling.log) == ("for study" in answering.log) == is_for_study


def test_a_study_cipher_needs_both_ends(alice, bob):
    with listen(bob, *ANYONE) as answering, \
         call(alice, answering.address, "--cipher", "rsa-1024") as calling:
        assert "refused the cipher rsa-1024" in calling.finish(1).log
        assert answering.expect("turned_away")["reason"] == "refused_cipher"


def test_the_lower_rate_and_the_longer_packet_hold_both_ways(alice, bob):
    calling, answering, score = talk(alice, bob, ("--frames-per-packet", "4"), ("--codec", "melp"))
    for end in calling, answering:
        terms = end.last("connected")
        assert (terms["codec"], terms["frames_per_packet"]) == ("melp", 4)
        assert terms["packet_bytes"] == 26 + 27
        assert terms["wire_kbit_per_s"] == pytest.approx((53 + 28) * 8 / 90)
    assert score > 0.65


def test_a_muted_start_is_silent_from_the_first_sample(alice, bob):
    said = write_wav(alice.home / "said.wav", speech(0.8))
    with listen(bob, "--once", *ANYONE, "--output", "heard.wav") as answering:
        call(alice, answering.address, "--input", said, "--muted").finish()
        answering.finish()
    heard = read_wav(bob.home / "heard.wav")
    assert len(heard) > 0.5 * 48000
    assert np.abs(heard).max() < 0.002  # nor did the answering tone go into the file


def test_a_fifo_is_push_to_talk_through_many_writers(alice, bob):
    fifo = alice.home / "talk"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    said = write_wav(alice.home / "said.wav", speech(60))
    with listen(bob, "--once", *ANYONE, "--output", "heard.wav") as answering, \
         call(alice, answering.address, "--input", said, "--muted", stdin=reader) as calling:
        assert calling.expect("connected")["muted"]
        for line, event in ("unmute\r\n", "unmuted"), ("mute", "muted"), ("shout\n", "error"):
            fifo.write_text(line)
            calling.expect(event)
            time.sleep(0.6)
        fifo.write_text("hangup\n")
        calling.finish()
        answering.finish()
    heard = np.abs(read_wav(bob.home / "heard.wav"))
    assert heard.max() > 0.05 and heard[-12000:].max() < 0.002


def test_a_listener_rings_is_busy_declines_and_serves_again(alice, bob, carol):
    with listen(bob) as answering:
        with call(alice, answering.address) as calling:
            assert answering.expect("ringing")["incoming"]
            assert not calling.expect("ringing")["incoming"]
            answering.type("answer")
            calling.expect("connected")
            assert "busy" in call(carol, answering.address).finish(4).log
            answering.type("hangup")
            assert calling.finish().last("ended")["reason"] == "peer_hung_up"
        with call(carol, answering.address) as calling:
            answering.expect("ringing")
            answering.type("hangup")
            assert "declined" in calling.finish(4).log
        with call(carol, answering.address, "--duration", "0.2") as calling:
            answering.expect("ringing")
            answering.type("answer")
            assert calling.finish().last("summary")["seconds"] >= 0.2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_hang_up_but_the_end_of_input_does_not(alice, bob, number):
    with listen(bob, *ANYONE, "--once", stdin=subprocess.DEVNULL) as answering, \
         call(alice, answering.address) as calling:
        calling.process.stdin.close()
        calling.expect("connected")
        time.sleep(0.3)
        assert calling.process.poll() is None
        calling.process.send_signal(number)
        calling.finish()
        assert answering.finish().last("ended")["reason"] == "peer_hung_up"


def test_a_killed_peer_is_noticed_and_a_new_call_is_taken(alice, bob):
    with listen(bob, *ANYONE) as answering:
        with call(alice, answering.address) as calling:
            calling.expect("connected")
            calling.process.kill()
            calling.process.wait()
        assert not answering.expect("flow")["hearing"]
        call(alice, answering.address, "--duration", "0.1").finish().last("connected")


def test_an_existing_output_survives_until_there_is_a_call(bob):
    (bob.home / "old.wav").write_text("the only copy")
    listen(bob, "--output", "old.wav").stop()
    assert (bob.home / "old.wav").read_text() == "the only copy"


def test_an_output_that_fails_is_reported_and_the_call_goes_on(alice, bob):
    with listen(bob, *ANYONE) as answering:
        calling = call(alice, answering.address, "--output", "/dev/full", "--duration", "1")
        assert calling.finish(1).last("summary")["seconds"] >= 1
        assert "/dev/full" in calling.last("error")["message"]


def test_a_stalled_input_pipe_does_not_stop_the_hang_up(alice, bob):
    start = write_wav(alice.home / "said.wav", speech(5)).read_bytes()[:60000]
    with listen(bob, *ANYONE) as answering, \
         call(alice, answering.address, "--input", "-", "--duration", "0.3") as calling:
        calling.process.stdin.buffer.write(start)
        calling.process.stdin.flush()
        calling.finish()


def test_the_configuration_file_gives_defaults(alice, bob):
    alice.config.mkdir(parents=True)
    (alice.config / "config").write_bytes(b"\xef\xbb\xbf# thin link\r\nbitrate = 16\r\n")
    with listen(bob, *ANYONE) as answering:
        for words, rate in ((), 16), (("--bitrate", "24"), 24), (("--no-config",), 32):
            calling = call(alice, answering.address, "--duration", "0.05", *words).finish()
            assert round(calling.last("connected")["codec_kbit_per_s"]) == rate


@pytest.mark.parametrize("words, status, complaint", [
    ("call", 2, "whom"),
    ("call 127.0.0.1:70000", 2, "not a port"),
    ("call 127.0.1", 2, "not an IPv4 address"),
    ("call [::1", 2, "cannot read the address"),
    ("call fe80::1", 2, "zone"),
    ("call dave@127.0.0.1", 2, "no saved peer"),
    ("call 127.0.0.1:9 --device absent", 3, "absent"),
    ("call 127.0.0.1:9 --input absent.wav", 1, "absent.wav"),
    ("call 127.0.0.1:9 --input said.wav --output ./said.wav", 2, "overwrite the input"),
    ("call 127.0.0.1:9 --output no/such.wav", 1, "no/such.wav"),
    ("call 127.0.0.1:9 --output - --json", 2, "standard output"),
    ("call 127.0.0.1:9 --bitrate 5", 2, "5 kbit/s"),
    ("call 127.0.0.1:9 --cipher des", 2, "des"),
    ("call 127.0.0.1:9 --impl magic", 2, "magic"),
    ("call 127.0.0.1:9 --simulate loss=200", 2, "loss"),
    ("call 127.0.0.1:9 --duration never", 2, "--duration"),
    ("call 127.0.0.1:9 --loud", 2, "no option --loud"),
    ("listen 127.0.0.1:0 --device absent", 3, "absent"),
    ("listen 127.0.0.1:0 --auto-answer dave", 2, "dave"),
    ("listen 127.0.0.1:0 --mirror --input said.wav", 2, "mirror"),
    ("listen 127.0.0.1:0 --via stun:127.0.0.1", 2, "--via"),
    ("call 127.0.0.1:9 --muted=yes", 2, "takes no value"),
    ("call 127.0.0.1:9 --codec", 2, "needs a value"),
    ("call 127.0.0.1:9 --frames-per-packet 1.5", 2, "1.5"),
    ("call 127.0.0.1:9 --cipher ntru --frames-per-packet 8", 2, "1232"),
    ("call -- --help a b c d e f g", 2, "eight people"),
    ("call svoice-invite-aaaq", 2, "damaged"),
    ("listen 127.0.0.1:0 127.0.0.1:0", 2, "did not expect"),
    ("listen 203.0.113.99:0", 4, "not an address of this machine"),
    ("dial", 2, "no command"),
])
def test_bad_input_gets_a_cause_and_a_remedy(alice, words, status, complaint):
    write_wav(alice.home / "said.wav", speech(0.1))
    cause, remedy = alice.run(*words.split(), status=status).stderr.splitlines()[-2:]
    assert cause.startswith("svoice: ") and complaint in cause
    assert remedy.startswith("svoice: hint: ")


def test_a_port_in_use_is_named(bob):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in bob.run("listen", f"127.0.0.1:{port}", status=4).stderr


def test_every_thread_of_a_listener_is_confined_and_leaves_no_core(alice, bob):
    said = write_wav(bob.home / "said.wav", speech(30))
    with listen(bob, *ANYONE, "--input", said, "--output", "heard.wav") as answering, \
         call(alice, answering.address):
        answering.expect("connected")
        for status in answering.await_threads("network", "capture", "playback", "input", "output"):
            assert "NoNewPrivs:\t1" in status
        limits = Path(f"/proc/{answering.process.pid}/limits").read_text()
        assert re.search(r"Max core file size +0 +0 ", limits)


def test_a_call_outlives_a_stopped_process_and_its_counter_keeps_time(alice, bob):
    with listen(bob, *ANYONE, "--once") as answering, call(alice, answering.address) as calling:
        calling.expect("connected")
        time.sleep(0.3)
        calling.process.send_signal(signal.SIGSTOP)
        assert not answering.expect("flow")["hearing"]
        calling.process.send_signal(signal.SIGCONT)
        assert answering.expect("flow")["hearing"]
        calling.type("hangup")
        summary = calling.finish().last("summary")
        assert answering.finish().last("ended")["reason"] == "peer_hung_up"
    assert summary["packets_sent"] * 0.0225 < summary["seconds"] - 1.5  # no burst to catch up


def test_commands_out_of_place_are_named_and_harmless(bob):
    with listen(bob) as answering:
        for line, complaint in [("answer", "no call"), ("verify alice", "nobody"),
                                ("reply x", "no open invitation"), ("verify", "cannot obey"),
                                ("x" * 9000 + "\nmute now\x1b[2J", 'cannot obey "mute now')]:
            answering.type(line)
            assert complaint in answering.expect("error")["message"]
        assert "more than 8192 bytes" in answering.log and "\x1b" not in answering.log


def test_a_listener_whose_input_has_gone_declines_and_serves_on(alice, bob):
    said = write_wav(bob.home / "said.wav", speech(0.2))
    with listen(bob, *ANYONE, "--input", said) as answering:
        call(alice, answering.address).finish()
        said.rename(bob.home / "away.wav")
        assert "declined" in call(alice, answering.address).finish(4).log
        assert "said.wav" in answering.expect("error")["message"]
        (bob.home / "away.wav").rename(said)
        assert call(alice, answering.address).finish().last("summary")["frames_decoded"] > 0


def test_help_goes_to_standard_output_only_when_it_is_asked_for(alice):
    assert "Usage:" in alice.run(status=2).stderr
    assert alice.run("help", "call").stdout == alice.run("call", "-h").stdout
    with open("/dev/full", "w") as full:
        assert "standard output" in alice.run("--help", stdout=full, status=1).stderr
