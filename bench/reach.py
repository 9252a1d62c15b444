#!/usr/bin/env python3
"""Measures calls by name, and the server, in network namespaces of its own or on loopback."""
import argparse
import contextlib
import importlib
import json
import resource
import select
import statistics
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from harness import SVOICE, Person, calls, real_speech, wideband_pesq

servers: Any = importlib.import_module("servers")
towns: Any = importlib.import_module("town")

TICK_SECONDS = 0.0225


@contextlib.contextmanager
def distant_town() -> Iterator[Any]:
    with tempfile.TemporaryDirectory() as folder, towns.DistantHomes(Path(folder)) as world, \
         towns.Town(world, Path(folder)) as town:
        yield town


def ring() -> None:
    """From the command to the ring, and on to the direct path."""
    rings, moves, lost = [], [], 0
    with distant_town() as town, town.listening() as listener:
        for _ in range(10):
            start = time.monotonic()
            with town.call("--duration", "1.5") as caller:
                listener.expect("ringing")
                rings.append(time.monotonic() - start)
                towns.await_path("punched", caller, listener)
                moves.append(time.monotonic() - start)
                for end in caller, listener:
                    lost += end.expect("summary")["packets_lost"]
                caller.finish()
    print(f"rings after {statistics.median(rings):.2f} s (worst {max(rings):.2f}), direct after "
          f"{statistics.median(moves):.2f} s (worst {max(moves):.2f}); {lost} packets lost")


def delay() -> None:
    """Mouth to ear through the server, beside the punched path over the same two legs."""
    with distant_town() as town:
        for name, drop_udp in ("punched", False), ("server", True):
            town.homes.set_routers(drop_udp=drop_udp)
            with calls.End(town.bob, "listen", "--mirror", prefix=town.homes.inside("b")) as mirror:
                mirror.expect("server")
                result = json.loads(subprocess.check_output(
                    [*town.homes.inside("a"), SVOICE, "latency", "bob", "--duration", "10",
                     "--json"], env=town.alice.env))
            print(f"{name}: {result['mouth_to_ear_ms']:.1f} ms, 99 %: {result['p99_ms']:.1f} ms")


def loss() -> None:
    """PESQ through the server, with 1 % of frames lost each way on each leg."""
    with distant_town() as town:
        town.homes.set_routers(drop_udp=True)
        said = real_speech(town.alice.home / "said.wav", 24)
        with town.listening("--once", "--output", "heard.wav") as listener:
            town.homes.loss.value = 0.01
            with town.call("--input", "said.wav") as caller:
                caller.finish()
            summary = listener.finish().last("summary")
        score = wideband_pesq(said, calls.read_wav(town.bob.home / "heard.wav"))
    print(f"PESQ {score}, estimated delay {summary['estimated_delay_ms']:.0f} ms, "
          f"{summary['packets_late']} packets late, {summary['frames_concealed']} frames concealed")


def roam() -> None:
    """The sound that is missing at each end when the caller's network changes."""
    with distant_town() as town, town.listening() as listener:
        for change in "move", "rebind", "move", "rebind":
            with town.call() as caller:
                towns.await_path("punched", caller, listener)
                time.sleep(0.5)
                town.change_network(change, listener)
                time.sleep(0.5)
                caller.type("hangup")
                gaps = [end.expect("summary")["packets_lost"] * TICK_SECONDS
                        for end in (caller, listener)]
                caller.finish()
            print(f"{change}: {gaps[0]:.2f} s at the caller, {gaps[1]:.2f} s at the listener")


def processor_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def idle() -> None:
    """A listener that waits at a server, over two of its keepalives."""
    with distant_town() as town, town.listening() as listener:
        time.sleep(1)
        before = processor_seconds(listener.process.pid)
        time.sleep(130)
        used = processor_seconds(listener.process.pid) - before
        print(f"{100 * used / 130:.4f} % of a core, {resident_mib(listener.process.pid):.1f} MiB")


def subscribers(address: Any, numbers: range) -> list[Any]:
    clients = [servers.Client(address) for _ in numbers]
    for number, client in zip(numbers, clients):
        assert client.subscribe(f"sv/{number:032x}") == 0
    return clients


def relay_calls(ends: list[Any], listeners: list[Any], seconds: float) -> tuple[int, list[float]]:
    """Each end sends its neighbour a voice packet every tick, and each listener pings each minute.
    Gives the number sent, and the delay of each that arrived."""
    poller, by_descriptor = select.epoll(), {end.socket.fileno(): end.socket for end in ends}
    for descriptor in by_descriptor:
        poller.register(descriptor, select.EPOLLIN)
    start, sent, pinged, delays = time.monotonic(), 0, 0, []
    while (elapsed := time.monotonic() - start) < seconds + 0.5:
        if sent < min(elapsed, seconds) / TICK_SECONDS * len(ends):
            ends[sent % len(ends)].socket.sendall(servers.publication(
                f"sv/{sent % len(ends) ^ 1:032x}", struct.pack("108xd", time.monotonic())))
            sent += 1
        elif pinged < elapsed / 60 * len(listeners):
            listeners[pinged].socket.sendall(b"\xc0\0")
            pinged += 1
        for descriptor, _ in poller.poll(0):
            received = by_descriptor[descriptor].recv(4096)
            delays.append(time.monotonic() - struct.unpack("d", received[-8:])[0])
    return sent, delays


def server() -> None:
    """5,000 idle listeners and 100 relayed calls, from stand-ins on the same machine."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory() as folder, \
         servers.serve(Person(Path(folder, "operator"))) as running:
        mosquitto = int(subprocess.check_output(["pgrep", "-P", str(running.process.pid)]))
        listeners = subscribers(running.address, range(1000, 6000))
        ends = subscribers(running.address, range(200))
        before = processor_seconds(mosquitto)
        sent, delays = relay_calls(ends, listeners, 10)
        used = processor_seconds(mosquitto) - before
        print(f"{resident_mib(mosquitto):.0f} MiB, {10 * used:.0f} % of a core; {len(delays)} of "
              f"{sent} packets, delay {1000 * np.median(delays):.2f} ms, "
              f"99 %: {1000 * np.percentile(delays, 99):.2f} ms")


def main() -> None:
    trials = {trial.__name__: trial for trial in (ring, delay, loss, roam, idle, server)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    trials[parser.parse_args().trial]()


if __name__ == "__main__":
    main()
