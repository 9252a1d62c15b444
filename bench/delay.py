#!/usr/bin/env python3
"""Mouth-to-ear delay and quality of svoice beside GStreamer (Opus with FEC over SRTP).

Both speak real speech into the tests' clocked sound card and cross the same seeded link, and what
the far speaker played is compared with what was said. GStreamer's jitter buffer is fixed, so it
runs at several lengths. Needs a build with tests, gstreamer1.0-{tools,alsa,plugins-good,
plugins-bad}, and for quality a Python with the pesq and scipy modules.
"""
import argparse
import contextlib
import heapq
import os
import random
import select
import shlex
import statistics
import subprocess
import time
from typing import Any, NamedTuple

import numpy as np

from harness import SVOICE, delay_at, real_speech, relay, two_people, wideband_pesq

CARD = SVOICE.parent.parent / "tests/awkward_card.so"
REGISTRY = str(SVOICE.parent / "gstreamer-registry.bin")  # or each new home rescans the plugins
RATE, SETTLING_SECONDS, NARROWS_AT = 48000, 5, 2
IP_AND_UDP_BYTES = 28


class Network(NamedTuple):
    delay_ms: float
    jitter_ms: float  # the mean of an exponential extra delay
    loss: float
    stickiness: float  # the chance that a loss is followed by another
    buffers_ms: tuple[int, ...]  # for the other program
    kbit_per_s: float = 0  # of a bottleneck with a queue of a second, from NARROWS_AT on


NETWORKS = {
    "clean": Network(0, 0, 0, 0, (5, 10)),
    "wifi": Network(10, 8, 0.02, 0.02, (40, 60, 80)),
    "mobile": Network(40, 20, 0.05, 0.5, (80, 110, 140)),
    "lossy": Network(20, 0, 0.15, 0.15, (40, 60, 80)),
    "narrow": Network(10, 0, 0, 0, (60,), 32),
}


def carry(front: Any, port: int, network: Network, seed: int, start: float, until: float) -> None:
    """Passes datagrams both ways between whoever sends to `front` and the listener at `port`."""
    back, dice = relay.bound_socket(), random.Random(seed)
    first_loss = network.loss * (1 - network.stickiness) / (1 - network.loss)
    was_lost, caller = {front: False, back: False}, None
    busy_until = {front: 0.0, back: 0.0}
    held: list[tuple[float, bytes, bool]] = []
    while (now := time.monotonic()) < until:
        while held and held[0][0] <= now:
            _, datagram, is_outward = heapq.heappop(held)
            if is_outward:
                back.sendto(datagram, ("127.0.0.1", port))
            else:
                front.sendto(datagram, caller)
        for ready in select.select([front, back], [], [], held[0][0] - now if held else 0.1)[0]:
            datagram, source = ready.recvfrom(2048)
            caller = source if ready is front else caller
            chance = network.stickiness if was_lost[ready] else first_loss
            was_lost[ready] = dice.random() < chance
            delay_ms = network.delay_ms + network.jitter_ms * dice.expovariate(1)
            leaves = time.monotonic()
            if was_lost[ready] or busy_until[ready] > leaves + 1:
                continue
            if network.kbit_per_s and leaves > start + NARROWS_AT:
                sending = 8 * (len(datagram) + IP_AND_UDP_BYTES) / network.kbit_per_s / 1000
                leaves = busy_until[ready] = max(leaves, busy_until[ready]) + sending
            heapq.heappush(held, (leaves + delay_ms / 1000, datagram, ready is front))


def svoice_commands() -> tuple[str, str]:
    program = shlex.quote(str(SVOICE))
    return (program + " listen 127.0.0.1:{port} --auto-answer anyone",
            program + " call 127.0.0.1:{port}")


def gstreamer_commands(buffer_ms: int, uses_fec: bool) -> tuple[str, str]:
    key, sound = os.urandom(30).hex(), f"audio/x-raw,rate={RATE},channels=1,format=S16LE"
    stream = ",".join(["application/x-srtp,media=audio,encoding-name=OPUS,clock-rate=48000",
                       f"payload=96,ssrc=(uint)7,srtp-key=(buffer){key}",
                       *(f"{kind}-cipher=aes-128-icm,{kind}-auth=hmac-sha1-80"
                         for kind in ("srtp", "srtcp"))])
    # With FEC the decoder claims 100 ms more latency than it has, which the sink would wait out.
    receiving = ["udpsrc address=127.0.0.1 port={port}", stream, "srtpdec",
                 f"rtpjitterbuffer do-lost=true latency={buffer_ms}", "rtpopusdepay",
                 f"opusdec plc=true use-inband-fec={uses_fec}", sound,
                 "alsasink latency-time=5000 buffer-time=15000 processing-deadline=0 "
                 f"ts-offset={-100_000_000 * uses_fec}"]
    sending = ["alsasrc latency-time=5000 buffer-time=40000", sound,
               f"opusenc audio-type=voice bitrate=32000 inband-fec={uses_fec} "
               "packet-loss-percentage=10", "rtpopuspay ssrc=7 pt=96", f"srtpenc key={key}",
               "udpsink host=127.0.0.1 port={port} bind-address=127.0.0.1 sync=false async=false"]
    return "gst-launch-1.0 " + " ! ".join(receiving), "gst-launch-1.0 " + " ! ".join(sending)


def give_card(person: Any, microphone: Any, epoch: float, channels: int) -> None:
    (microphone * 32767).astype("<i2").tofile(person.home / "microphone")
    np.zeros(len(microphone), "<i2").tofile(person.home / "speaker")
    (person.home / "alsa.conf").write_text(
        f'pcm_type.awkward {{ lib "{CARD}" }}\n'
        f'pcm.default {{ type awkward channels {channels} epoch_us {int(epoch * 1e6)} '
        f'microphone "{person.home}/microphone" speaker "{person.home}/speaker" }}\n')
    person.env.update(ALSA_CONFIG_PATH=str(person.home / "alsa.conf"),
                      GST_REGISTRY=REGISTRY)


def measure(commands: tuple[str, str], network: Network, seed: int, seconds: int,
            channels: int = 1) -> str:
    with two_people() as (alice, bob), relay.bound_socket() as front, \
         contextlib.ExitStack() as running:
        said = real_speech(alice.home / "said.wav", seconds)
        with relay.bound_socket() as spare:
            port = spare.getsockname()[1]
        epoch = time.monotonic() + 0.5
        for person, microphone, command, to in ((bob, 0 * said, commands[0], port),
                                                (alice, said, commands[1], front.getsockname()[1])):
            give_card(person, microphone, epoch, channels)
            process = running.enter_context(subprocess.Popen(
                shlex.split(command.format(port=to)), env=person.env, stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            running.callback(process.kill)
        carry(front, port, network, seed, epoch, epoch + seconds)
        heard = np.fromfile(bob.home / "speaker", "<i2") / 32768
    if not heard.any():
        return "nothing was heard"
    delay = statistics.median(delay_at(said, heard, at)
                              for at in range(SETTLING_SECONDS, seconds - 2))
    quality = wideband_pesq(said[SETTLING_SECONDS * RATE:-RATE], heard[SETTLING_SECONDS * RATE:])
    return f"{delay:6.1f} ms" + (f"   PESQ {quality:.2f}" if quality else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", nargs="*", help="default: all of " + " ".join(NETWORKS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=24)
    chosen = parser.parse_args()
    subprocess.run(["gst-inspect-1.0", "--exists", "srtpenc"], check=True,
                   env={**os.environ, "GST_REGISTRY": REGISTRY})
    for name in chosen.network or NETWORKS:
        link = NETWORKS[name]
        programs = {"svoice": svoice_commands()}
        for length in link.buffers_ms:
            programs[f"GStreamer, buffer {length} ms"] = gstreamer_commands(length, link.loss > 0)
        for title, pair in programs.items():
            print(f"{name:7} {title:25} {measure(pair, link, chosen.seed, chosen.seconds)}",
                  flush=True)
