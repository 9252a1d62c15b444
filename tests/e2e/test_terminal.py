"""svoice on a terminal: keys, the live display, and giving the terminal back."""
import ctypes
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from calls import PATIENCE, await_that, call, listen
from people import SVOICE
from terminals import Terminal

ESCAPES = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|D)")


def listener(person, **options):
    return Terminal(person, SVOICE, "listen", "127.0.0.1:0", "--device", "none", **options)


def address_on(terminal):
    return terminal.expect(r"svoice call (127\.0\.0\.1:\d+) ")[1]


def test_keys_answer_mute_verify_and_quit(alice, bob):
    with listener(bob) as terminal, call(alice, address_on(terminal)) as calling:
        terminal.expect(r"\a(?s:.*)\[a\] answer")
        assert not terminal.echoes
        terminal.press("a")
        terminal.expect("Words: " + calling.expect("connected")["words"])
        terminal.expect(r"new, not verified(?s:.*)them(?s:.*)delay ~\d+ ms(?s:.*)51\.2 kbit/s")
        terminal.press("m")
        terminal.expect("MUTED")
        terminal.press("v")
        terminal.expect("Their name")
        terminal.press("no good\n")
        terminal.expect("hint(?s:.*)Their name")
        terminal.press("alice\n")
        terminal.expect(r"saved as alice(?s:.*)verified")
        terminal.press("q")
        terminal.expect("Talked for")
        assert terminal.process.wait(PATIENCE) == 0 and terminal.echoes
        calling.finish()


def test_a_name_can_still_be_given_after_the_hang_up(alice, bob):
    with listen(bob, "--auto-answer", "anyone") as answering, \
         Terminal(alice, SVOICE, "call", answering.address, "--device", "none") as terminal:
        terminal.expect("the words match")
        terminal.press("v")
        terminal.expect("Their name")
        terminal.press("bo")
        answering.type("hangup")
        terminal.expect("Talked for(?s:.*)Their name(?s:.*)bo_")
        terminal.press("b\n")
        assert terminal.process.wait(PATIENCE) == 0
    assert "bob" in alice.run("peers").stdout


def test_a_ring_does_not_turn_a_half_typed_name_into_keys(alice, bob, carol):
    with listener(bob) as terminal:
        address = address_on(terminal)
        with call(alice, address) as calling:
            terminal.expect(r"\[a\] answer")
            terminal.press("a")
            calling.expect("connected")
            terminal.expect("the words match")
            terminal.press("v")
            terminal.expect("Their name")
            terminal.press("al")
        terminal.expect("hung up")
        with call(carol, address) as stranger:
            terminal.expect("Call from someone new(?s:.*)Their name")
            terminal.press("ma\n")
            terminal.expect(r"saved as alma(?s:.*)new, not verified(?s:.*)\[a\] answer")
            terminal.press("h")
            assert stranger.finish(4).last("ended")["reason"] == "declined"
    assert alice.run("id", "--export").stdout.strip() in (bob.config / "peers").read_text()


def test_what_was_typed_after_a_name_does_not_act_as_keys(alice, bob):
    with listen(bob, "--auto-answer", "anyone") as answering, \
         Terminal(alice, SVOICE, "call", answering.address, "--device", "none") as terminal:
        terminal.expect("the words match")
        terminal.press("v")
        terminal.expect("Their name")
        terminal.press("bob\nsmith")
        terminal.expect("saved as bob(?s:.*)0:01")
        assert "MUTED" not in terminal.screen and terminal.process.poll() is None


def test_a_narrow_window_without_colour_loses_nothing(alice, bob):
    with listener(bob, columns=26, NO_COLOR="1") as terminal, \
         call(alice, address_on(terminal)) as calling:
        terminal.expect(r"\[a\] answer")
        terminal.press("a")
        words = calling.expect("connected")["words"]
        terminal.expect(r"delay ~(?s:.*?)\x1b\[\?7h")
        footer = terminal.expect(r"\x1b\[\?7l((?s:.*?))\x1b\[\?7h")[1]
    lines = [ESCAPES.sub("", line) for line in footer.split("\r")]
    assert max(map(len, lines)) <= 26
    assert words in " ".join(" ".join(lines).split())
    assert not re.search(r"\x1b\[[0-9;]*m", terminal.screen)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_echo_is_restored_after_a_signal(bob, number):
    with listener(bob) as terminal:
        terminal.expect("Waiting for a call")
        await_that(lambda: not terminal.echoes)
        terminal.process.send_signal(number)
        terminal.process.wait(PATIENCE)
        assert terminal.echoes


def test_ctrl_z_the_background_and_back(alice, bob):
    with Terminal(bob, "sh", "-i", PS1="ready>") as shell:
        shell.press(f"{SVOICE} listen 127.0.0.1:0 --device none --auto-answer anyone\n")
        address = address_on(shell)
        shell.expect("Waiting for a call")
        shell.press("\x1a")
        shell.expect("ready>")
        shell.press("stty -a; bg\n")
        assert shell.expect(r"\s(-?)echo\s")[1] == ""
        shell.expect("ready>")
        call(alice, address, "--duration", "0.1").finish()
        shell.expect("Talked for")
        shell.press("fg\n")
        shell.expect("Waiting for a call")
        shell.press("q")
        shell.expect("ready>")


@pytest.mark.parametrize("stdin", [subprocess.DEVNULL, subprocess.PIPE])
def test_an_idle_listener_with_no_input_sleeps(bob, stdin):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with listen(bob, "--auto-answer", "anyone", stdin=stdin) as answering:
        if answering.process.stdin:
            answering.process.stdin.close()
        time.sleep(1.5)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime < 0.6
    assert "\x1b" not in answering.log


def test_neither_a_paste_nor_a_held_key_opens_the_microphone(alice, bob):
    with listen(bob, "--auto-answer", "anyone") as answering, \
         Terminal(alice, SVOICE, "call", answering.address, "--device", "none", "--muted",
                  "--json") as terminal:
        terminal.expect(r'\x1b\[\?2004h(?s:.*)"event":"connected"')
        for paste in "example.org", "https://example.org", "\x1b[200~m\x1b[201~":
            terminal.press(paste)
            time.sleep(0.3)
        terminal.press(":")
        terminal.expect("Command:")
        terminal.press("status\n")
        terminal.expect('"state":"connected","muted":true')
        assert "unmuted" not in terminal.screen
        terminal.press(" " * 45)
        terminal.expect('"event":"unmuted"')
        terminal.press("h")
        terminal.expect(r'"event":"summary"(?s:.*)\x1b\[\?2004l')
        assert terminal.screen.count('muted"}') == 1


def test_saying_that_the_words_differ_mutes_and_warns(alice, bob):
    with listen(bob, "--auto-answer", "anyone") as answering, \
         Terminal(alice, SVOICE, "call", answering.address, "--device", "none") as terminal:
        terminal.expect("the words match")
        terminal.press("v")
        terminal.expect("Their name")
        terminal.press("\n")
        terminal.expect(r"THE WORDS DIFFER(?s:.*)h to hang up(?s:.*)MUTED")
    assert "bob" not in alice.run("peers").stdout


def test_a_crash_on_another_thread_gives_the_terminal_back(bob):
    if os.environ.get("SVOICE_SANITIZE", "none") != "none":
        pytest.skip("a sanitizer owns the signal")
    with listener(bob) as terminal:
        terminal.expect(r"Waiting for a call(?s:.*)\[q\] quit")
        tasks = Path(f"/proc/{terminal.process.pid}/task")
        [network] = await_that(lambda: [task for task in tasks.iterdir()
                                        if (task / "comm").read_text() == "network\n"])
        assert ctypes.CDLL(None).tgkill(terminal.process.pid, int(network.name),
                                        signal.SIGSEGV) == 0
        assert terminal.process.wait(PATIENCE) == -signal.SIGSEGV and terminal.echoes
