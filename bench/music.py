#!/usr/bin/env python3
"""Mouth-to-ear delay and quality of svoice --music beside trx, which does not encrypt.

Measured as in delay.py. Both send stereo Opus at 384 kbit/s in frames of 2.5 ms. trx's buffers are
fixed, so it runs at two lengths. Needs a build with tests, trx, and for quality a Python with the
pesq and scipy modules.
"""
import argparse

from delay import Network, measure, svoice_commands

NETWORKS = {
    "clean": Network(0, 0, 0, 0, (4, 8)),
    "city": Network(5, 1, 0.01, 0.01, (8, 16)),
}


def trx_commands(buffer_ms: int) -> tuple[str, str]:
    common = f" -h 127.0.0.1 -p {{port}} -m {buffer_ms} -v 0"
    return f"trx-rx -j {buffer_ms}" + common, "trx-tx -f 120 -b 384" + common


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", nargs="*", help="default: all of " + " ".join(NETWORKS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=24)
    chosen = parser.parse_args()
    listener, caller = svoice_commands()
    for name in chosen.network or NETWORKS:
        link = NETWORKS[name]
        programs = {"svoice": (listener + " --music", caller + " --music")}
        for length in link.buffers_ms:
            programs[f"trx, buffers {length} ms"] = trx_commands(length)
        for title, pair in programs.items():
            result = measure(pair, link, chosen.seed, chosen.seconds, channels=2)
            print(f"{name:6} {title:20} {result}", flush=True)
