#!/usr/bin/env python3
"""Measures calls under strain, on loopback or in network namespaces of its own."""
import argparse
import importlib
import random
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from delay import give_card
from harness import calls, delay_at, homes, real_speech, relay, two_people, wideband_pesq

star: Any = importlib.import_module("star").star

ANYONE = ("--auto-answer", "anyone")


def footprint(end: Any) -> str:
    """Counting descriptors needs root, since svoice forbids dumps."""
    process = Path(f"/proc/{end.process.pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    try:
        descriptors = str(len(list((process / "fd").iterdir())))
    except PermissionError:
        descriptors = "?"
    return (f"{int(status['VmRSS'].split()[0]) / 1024:.2f} MiB, {descriptors} descriptors, "
            f"{int(status['Threads'])} threads")


def many_calls(count: int, pause: float) -> None:
    times = []
    with two_people() as (alice, bob), calls.listen(bob, *ANYONE) as listener:
        for number in range(1, count + 1):
            caller = calls.call(alice, listener.address, "--duration", "0.05").finish()
            times.append(caller.last("connected")["setup_ms"])
            listener.expect("summary")
            time.sleep(pause)
            if number == 1 or number % max(count // 10, 1) == 0:
                time.sleep(0.3)
                print(f"after {number} calls: {footprint(listener)}", flush=True)
    print(f"set-up: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


def setup() -> None:
    """the time from dialling to connected"""
    many_calls(30, pause=0.5)  # a listener answers at most two calls a second


def many() -> None:
    """1,000 calls in a row to one listener"""
    many_calls(1000, pause=0.1)


def flood(is_silent: bool = False) -> None:
    """a call whose listener gets 20,000 junk and first-handshake datagrams a second for 10 s"""
    dice, rate, seconds = random.Random(1), 20000, 10
    with two_people() as (alice, bob), \
         calls.listen(bob, *ANYONE, *["--silent"] * is_silent) as listener, \
         relay.Relay(listener.port) as link:
        with calls.call(alice, link.address) as stranger:
            first = calls.await_that(lambda: link.sent)[0][1]
            if not is_silent:
                stranger.expect("connected")
            stranger.process.terminate()
            stranger.process.wait()
        if is_silent:
            calls.introduce(alice, "bob", bob, listener.address)
        else:
            listener.expect("summary")
        # A real first message, with a new caller's id and ephemeral key each time.
        junk = [first[:5] + dice.randbytes(3) + first[8:24] + dice.randbytes(32) + first[56:]
                if number % 2 else dice.randbytes(dice.randrange(1, 1233))
                for number in range(rate)]
        sockets = [relay.bound_socket(f"127.0.1.{host}") for host in range(1, 101)]
        real_speech(alice.home / "said.wav", seconds + 2)
        with calls.call(alice, "bob" if is_silent else listener.address,
                        "--input", "said.wav") as caller:
            caller.expect("connected")
            time.sleep(1)
            print(f"before: {footprint(listener)}")
            start = time.monotonic()
            for number in range(rate * seconds):
                if number % 20 == 0:
                    time.sleep(max(0, start + number / rate - time.monotonic()))
                sockets[number % 100].sendto(junk[number % rate], ("127.0.0.1", listener.port))
            print(f"sent {rate * seconds} in {time.monotonic() - start:.1f} s")
            print(f"after: {footprint(listener)}; {count_replies(sockets)} bytes of replies")
            caller.finish()
        for name, summary in ("listener", listener.expect("summary")), \
                             ("caller", caller.last("summary")):
            print(name, {key: summary[key] for key in (
                "packets_received", "packets_lost", "packets_late", "frames_concealed", "dropped")})


def silent() -> None:
    """the same against --silent, with the first datagrams of a caller who lacks its key"""
    flood(is_silent=True)


def count_replies(sockets: list[Any]) -> int:
    count = 0
    for one in sockets:
        while select.select([one], [], [], 0)[0]:
            count += len(one.recv(2048))
    return count


BULK_SINK = """import socket
flow, total = socket.create_server(("", 9000)).accept()[0], 0
while piece := flow.recv(65536):
    total += len(piece)
print(total)"""


def bulk() -> None:
    """a call beside one TCP flow on 1 Mbit/s, behind queues of 100 and 400 ms"""
    for queue_ms in 100, 400:
        with two_people() as (alice, bob), star(1) as ((near, far), (address,)), \
             calls.listen(bob, *ANYONE, "--once", "--output", "heard.wav", at="0",
                          prefix=near) as listener, \
             subprocess.Popen([*near, sys.executable, "-c", BULK_SINK],
                              stdout=subprocess.PIPE) as sink:
            said = real_speech(alice.home / "said.wav", 30)
            subprocess.run([*far, "tc", "qdisc", "add", "dev", "eth", "root", "tbf", "rate",
                            "1mbit", "burst", "1600", "latency", f"{queue_ms}ms"], check=True)
            with calls.call(alice, f"{address}:{listener.port}", "--input", "said.wav",
                            prefix=far) as caller:
                caller.expect("connected")
                time.sleep(3)
                subprocess.run([*far, "timeout", "27", "bash", "-c",
                                f"cat /dev/zero >/dev/tcp/{address}/9000"])
                caller.finish()
            listener.finish()
            flow_kbit = int(sink.communicate()[0]) * 8 / 1000
            heard = calls.read_wav(bob.home / "heard.wav")
        rates = [event["wire_kbit_per_s"] for event in caller.events if event["event"] == "rate"]
        print(f"queue {queue_ms} ms: TCP carried {flow_kbit:.0f} kbit; the call went to {rates} "
              f"kbit/s; PESQ {wideband_pesq(said[8 * 48000:], heard[8 * 48000:])}", flush=True)


def soak() -> None:
    """a 30-minute call on a lossy link; its lag includes the set-up, so only a change counts"""
    minutes, link = 30, ("--simulate", "loss=5,burst=2,delay=40,jitter=10")
    with two_people() as (alice, bob), \
         calls.listen(bob, *ANYONE, "--once", "--output", "heard.wav", *link) as listener:
        said = real_speech(alice.home / "said.wav", minutes * 60)
        with calls.call(alice, listener.address, "--input", "said.wav", *link) as caller:
            caller.expect("connected")
            start = time.monotonic()
            for minute in range(0, minutes, 3):
                time.sleep(max(0, start + (minute + 1) * 60 - time.monotonic()))
                print(f"minute {minute + 1}: listener {footprint(listener)}; "
                      f"caller {footprint(caller)}", flush=True)
            caller.process.wait()
        print(listener.finish().last("summary"))
        heard = calls.read_wav(bob.home / "heard.wav")
    for minute in range(0, minutes, 3):
        delays = [delay_at(said, heard, minute * 60 + second) for second in range(5, 175, 5)]
        print(f"minutes {minute} to {minute + 3}: heard {statistics.median(delays):.0f} ms behind")


def punched() -> None:
    """what a punched hole adds to the round trip of a direct call (needs root and coturn)"""
    via, briefly = ("--via", f"stun:{homes.SERVER}"), ("--duration", "10")
    if reason := homes.why_impossible():
        raise SystemExit(reason)
    with two_people() as (alice, bob), homes.Homes(bob.home) as world:
        at_home = {"prefix": world.inside("a")}
        with calls.listen(bob, *ANYONE, at="0", prefix=world.inside("internet")) as listener:
            direct = calls.call(alice, f"{homes.SERVER}:{listener.port}", *briefly,
                                **at_home).finish()
        with calls.End(bob, "listen", "--invite", "--device", "none", *via,
                       prefix=world.inside("b")) as inviter:
            invited = calls.call(alice, inviter.expect("invite")["code"], *via, *briefly, **at_home)
            inviter.type(invited.expect("reply")["code"])
            invited.finish()
    for name, end in ("direct", direct), (invited.last("path")["path"], invited):
        summary = end.last("summary")
        print(f"{name}: round trip {summary['round_trip_ms']:.2f} ms, "
              f"estimated delay {summary['estimated_delay_ms']:.1f} ms")


def blocked() -> None:
    """how soon mute and hang-up reach the far end while the output is blocked"""
    ways: Any = importlib.import_module("test_controls")
    for way in ways.unread_json, ways.stalled_ssh, ways.after_ctrl_s, ways.held_lock:
        for ending in "hangup", "SIGTERM":
            with two_people() as (alice, bob):
                epoch = time.monotonic()
                give_card(bob, np.zeros(20 * 48000), epoch, 1)
                with calls.listen(bob, *ANYONE, "--device", "default") as far, \
                     way(alice, far.address) as (process, command):
                    calls.await_level(far, loud=True)
                    time.sleep(1)
                    muted_at = time.monotonic()
                    command("mute")
                    time.sleep(0.5)
                    played = np.fromfile(bob.home / "speaker", "<i2") / 32768
                    ending_at = time.monotonic()
                    command("hangup") if ending == "hangup" else process.terminate()
                    far.expect("ended")
                    ended_ms = 1000 * (time.monotonic() - ending_at)
            silent_at = epoch + np.flatnonzero(abs(played) > 0.002)[-1] / 48000
            print(f"{way.__name__}: silent (-40 dB) after {1000 * (silent_at - muted_at):.0f} ms; "
                  f"ended {ended_ms:.0f} ms after {ending}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    trials = parser.add_subparsers(required=True)
    for trial in setup, flood, silent, bulk, many, soak, punched, blocked:
        trials.add_parser(trial.__name__, help=trial.__doc__).set_defaults(run=trial)
    parser.parse_args().run()
