#!/usr/bin/env python3
"""Times svoice encrypt and decrypt beside age and cat, and measures their peak memory.

The tools take turns, so that all meet the same machine. Needs age and GNU time.
"""
import argparse
import filecmp
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

MIB = 1 << 20


def run(command: list[str], folder: Path) -> tuple[float, float]:
    """Returns the seconds taken and the peak resident memory in MiB."""
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", *command], cwd=folder, check=True,
                   stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, int((folder / "peak").read_text()) / 1024


def compare(svoice: str, folder: Path, mib: int, rounds: int) -> None:
    with open(folder / "plain", "wb") as plain:
        block = os.urandom(MIB)
        plain.writelines(block for _ in range(mib))
    subprocess.run(["age-keygen", "-o", "age.key"], cwd=folder, check=True, capture_output=True)
    commands = {
        "cat": ["sh", "-c", "cat plain > out"],
        "age encrypt": ["age", "-e", "-i", "age.key", "-o", "sealed", "plain"],
        "age decrypt": ["age", "-d", "-i", "age.key", "-o", "out", "sealed"],
        "svoice encrypt": [svoice, "encrypt", "-i", "svoice.key", "-o", "sealed", "plain"],
        "svoice decrypt": [svoice, "decrypt", "-i", "svoice.key", "-o", "out", "sealed"],
    }
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for turn in range(1 + rounds):  # the first touches fresh memory, and is not counted
        for name, command in commands.items():
            (folder / ("sealed" if "encrypt" in name else "out")).unlink(missing_ok=True)
            result = run(command, folder)
            if turn > 0:
                results[name].append(result)
        if turn == 0 and not filecmp.cmp(folder / "plain", folder / "out", shallow=False):
            raise SystemExit("svoice did not give the file back")

    seconds = {name: statistics.median(s for s, _ in runs) for name, runs in results.items()}
    print(f"{mib} MiB in {folder.parent}, median of {rounds}")
    for name, runs in results.items():
        line = f"{name:15} {seconds[name]:6.2f} s {max(peak for _, peak in runs):6.1f} MiB"
        if name.startswith("svoice"):
            line += f"  {seconds[name.replace('svoice', 'age')] / seconds[name]:.2f} times age"
        print(line)


def stream(svoice: str, folder: Path, gigabytes: int) -> None:
    script = (f'head -c {gigabytes}GB /dev/zero | "$0" encrypt -i svoice.key | '
              f'"$0" decrypt -i svoice.key | cmp - <(head -c {gigabytes}GB /dev/zero)')
    subprocess.run([svoice, "id", "-i", "svoice.key"], cwd=folder, check=True, capture_output=True)
    seconds, peak = run(["bash", "-o", "pipefail", "-c", script, svoice], folder)
    print(f"{gigabytes} GB through pipes and back, compared: {seconds:.1f} s, {peak:.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--svoice", default="build/src/svoice")
    parser.add_argument("--folder", default="/dev/shm", help="needs three times the file's size")
    parser.add_argument("--mib", default=1024, type=int)
    parser.add_argument("--rounds", default=3, type=int)
    parser.add_argument("--stream", metavar="GB", type=int, help="pipe this much instead")
    options = parser.parse_args()
    svoice = os.path.abspath(options.svoice)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        if options.stream:
            stream(svoice, Path(folder), options.stream)
        else:
            compare(svoice, Path(folder), options.mib, options.rounds)


if __name__ == "__main__":
    main()
