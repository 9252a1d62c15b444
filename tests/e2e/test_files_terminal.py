"""encrypt and decrypt at a terminal: passphrases, and what is never written there."""
import fcntl
import os
import pathlib
import select
import signal
import subprocess
import termios

import pytest

import svx
from people import SVOICE
from sounds import vowels, wav_bytes

FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures" / "files"


class Terminal:
    def __init__(self, person, *words, stdin=None):
        def take_terminal():
            fcntl.ioctl(1, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        self.keyboard, self.device = os.openpty()
        self.shown = self.unread = ""
        self.process = subprocess.Popen(
            [SVOICE, *map(str, words)], cwd=person.home, env={**person.env, "TERM": "xterm"},
            stdin=stdin or self.device, stdout=self.device, stderr=self.device,
            start_new_session=True, preexec_fn=take_terminal)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)
        os.close(self.device)

    def shows(self, text, patience=60):
        while text not in self.unread:
            if not select.select([self.keyboard], [], [], patience)[0]:
                return False
            more = os.read(self.keyboard, 4096).decode()
            self.shown, self.unread = self.shown + more, self.unread + more
        self.unread = self.unread.split(text, 1)[1]
        return True

    def answer(self, question, keys):
        assert self.shows(question), self.shown
        os.write(self.keyboard, keys.encode())

    def ends(self, status, text):
        assert self.shows(text), self.shown
        assert self.process.wait(60) == status
        assert termios.tcgetattr(self.device)[3] & termios.ECHO


def test_a_new_passphrase_is_asked_twice_unseen_while_data_is_on_standard_input(alice):
    (alice.home / "pass").write_text("a long secret phrase\n")
    with open(alice.home / "pass") as data, \
            Terminal(alice, "encrypt", "-p", "-o", "out", stdin=data) as terminal:
        terminal.answer("Passphrase: ", "a long secret phrase\r")
        terminal.answer("again: ", "a long secret phrase\r")
        terminal.ends(0, "aes-256-gcm")
        assert "secret" not in terminal.shown
    assert alice.run("decrypt", "--passphrase-file", "pass", "out", "-o", "-").stdout == \
        "a long secret phrase\n"


@pytest.mark.parametrize("first, again, status, text", [
    ("one\r", "two\r", 1, "differ"), ("\r", None, 1, "empty"), ("\x04", None, 1, "no passphrase"),
    ("half\x03", None, -signal.SIGINT, "\n")])
def test_a_failed_question_restores_echo_and_creates_nothing(alice, first, again, status, text):
    with Terminal(alice, "encrypt", "-p", "-o", "out", __file__) as terminal:
        terminal.answer("Passphrase: ", first)
        if again:
            terminal.answer("again: ", again)
        terminal.ends(status, text)
    assert not list(alice.home.iterdir())


def test_a_mistyped_passphrase_is_asked_again_and_then_serves_every_file(alice):
    file = FIXTURES / "passphrase.svx"
    with Terminal(alice, "decrypt", "--check", file, file) as terminal:
        terminal.answer("Passphrase: ", "wrong\r")
        terminal.answer("Passphrase: ", "\x1a")  # Ctrl-Z, which an orphaned group survives
        terminal.answer("Passphrase: ", (FIXTURES / "passphrase").read_text())
        assert terminal.shows("OK")
        terminal.ends(0, "OK")


@pytest.mark.parametrize("words, text", [
    (["encrypt"], "will not write ciphertext to a terminal"),
    (["encrypt", __file__, "-o", "/dev/tty"], "will not write ciphertext to a terminal"),
    (["decrypt"], "no file to decrypt"),
    (["decrypt", FIXTURES / "passphrase.svx", "-o", "-"], "to a terminal")])
def test_data_stays_off_the_terminal(alice, words, text):
    with Terminal(alice, *words) as terminal:
        terminal.ends(2, text)
    assert not list(alice.home.iterdir())


def test_long_work_shows_progress_and_then_clears_it(alice):
    with Terminal(alice, "encrypt", "-o", "out", stdin=subprocess.PIPE) as terminal:
        for _ in range(600):
            terminal.process.stdin.write(bytes(65536))
            if terminal.shows("B/s  standard input", patience=0.1):
                break
        else:
            pytest.fail(terminal.shown)
        terminal.process.stdin.close()
        terminal.ends(0, "\r\x1b[Kstandard input -> out: ")


@pytest.mark.parametrize("last_key, status", [("q", 0), ("\x03", -signal.SIGINT)])
def test_the_player_pauses_seeks_and_gives_the_terminal_back(alice, last_key, status):
    (alice.home / "a.wav").write_bytes(wav_bytes(vowels(1, 8000), 8000)[:40] + b"\xff" * 4
                                       + bytes(16000 * 200))
    alice.run("encrypt", "a.wav")
    with Terminal(alice, "decrypt", "--play", "--device", "none", "a.wav.svx") as terminal:
        terminal.answer("Playing 0:00 / 3:20", " ")
        terminal.answer("Paused", "0")
        terminal.answer("Paused  0:00", "\x1b[A\x1b[A\x1b[C")
        terminal.answer("Paused  2:10", "\x1b[D\x1b[B")
        terminal.answer("Paused  1:00", " ")
        terminal.answer("Playing 1:01", last_key)
        terminal.ends(status, "\x1b[J")


@pytest.mark.parametrize("keys", ["q", "\x1b[C"])
def test_no_key_of_the_player_hides_a_false_signature(alice, keys):
    """The file is shorter than what is read ahead, so its verdict is in before it is heard."""
    sound = wav_bytes(vowels(1, 1000), 1000)[:40] + b"\xff" * 4 + bytes(2000 * 11)
    signed = alice.run("encrypt", "--sign", input=sound, text=False).stdout
    (alice.home / "a.svx").write_bytes(svx.File(signed).with_plaintext(
        sound[:-2], svx.identity_opener((alice.config / "identity").read_text())))
    with Terminal(alice, "decrypt", "--play", "--device", "none", "a.svx") as terminal:
        terminal.answer("Playing 0:01", keys)
        terminal.ends(5, "false signature")


def test_an_identity_that_stays_locked_is_not_asked_for_at_every_file(alice):
    alice.run("encrypt", "-o", "a.svx", __file__)
    alice.run("id", "--protect", "--passphrase-file", FIXTURES / "passphrase")
    with Terminal(alice, "decrypt", "--check", "a.svx", "a.svx") as terminal:
        terminal.answer("Passphrase of your identity: ", "\x04")
        assert terminal.shows("2 of 2 files failed", patience=20)
        assert terminal.shown.count("Passphrase of") == 1
