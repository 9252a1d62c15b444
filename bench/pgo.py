#!/usr/bin/env python3
"""What profile-guided optimisation gives each kernel.

Builds svoice twice, once with a profile of the very benchmark that is then timed, so the gains
are the most that can be had. Takes a few minutes.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
OPERATIONS = ["aes-256-gcm-seal", "aes-128-ctr", "sha-256", "speedy-7-192-ctr",
              "rsa-2048-private", "ntru-decaps"]
TURNS = 3

Timings = dict[tuple[str, str, int], float]


def meson(*words: object) -> None:
    done = subprocess.run(["meson", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def build(folder: Path, pgo: str) -> None:
    print(f"building with b_pgo={pgo}", file=sys.stderr)
    if not folder.exists():
        meson("setup", folder, SOURCE, "-Dtests=disabled")
    meson("configure", folder, f"-Db_pgo={pgo}")
    meson("compile", "-C", folder, "svoice:executable")


def time_into(best: Timings, folder: Path, operations: list[str]) -> None:
    """Keeps to one core, since a profile's counters are not safe from threads."""
    core = str(min(os.sched_getaffinity(0)))
    lines = subprocess.check_output(
        ["taskset", "-c", core, folder / "src" / "svoice", "bench", "--json", *operations])
    for row in map(json.loads, lines.splitlines()):
        key = (row["operation"], row["impl"], row["bytes"])
        best[key] = min(best.get(key, row["ns"]), row["ns"])


def compare(work: Path, operations: list[str]) -> None:
    build(work / "plain", "off")
    build(work / "guided", "generate")
    time_into({}, work / "guided", operations)
    build(work / "guided", "use")
    plain: Timings = {}
    guided: Timings = {}
    for _ in range(TURNS):
        time_into(plain, work / "plain", operations)
        time_into(guided, work / "guided", operations)
    print(f"{'operation':20} {'kernel':15} {'bytes':>6} {'ns':>12} {'with PGO':>12} {'gain':>6}")
    for key, ns in plain.items():
        operation, kernel, size = key
        print(f"{operation:20} {kernel:15} {size:6} {ns:12.1f} {guided[key]:12.1f}"
              f" {ns / guided[key]:5.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", nargs="*", default=OPERATIONS, metavar="OPERATION")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch), options.operations)


if __name__ == "__main__":
    main()
