#!/usr/bin/env python3
"""Times svoice encrypt and decrypt beside age and minisign, and measures their peak memory.

The tools take turns, so that all meet the same machine. Needs age, minisign and GNU time.
"""
import argparse
import importlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

MIB = 1 << 20
KEY = "-i svoice.key"


def run(script: str, folder: Path) -> tuple[float, float]:
    """Returns the seconds taken and the peak resident memory in MiB."""
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", "bash", "-eo", "pipefail", "-c", script],
                   cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, int((folder / "peak").read_text()) / 1024


def take_turns(scripts: dict[str, str], folder: Path, rounds: int) -> None:
    """Those that decrypt read what the one before them wrote. The best round counts, since fresh
    memory has a varying cost on a virtual machine."""
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in scripts}
    for _ in range(rounds):
        for name, script in scripts.items():
            run("rm -rf out" if "decrypt" in name else "rm -rf out sealed; sync -f .", folder)
            results[name].append(run(script, folder))
    for name, runs in results.items():
        print(f"{name:24} {min(s for s, _ in runs):7.2f} s "
              f"{max(peak for _, peak in runs):6.1f} MiB")


def one_file(options: argparse.Namespace, folder: Path) -> None:
    block = os.urandom(MIB)
    with open(folder / "plain", "wb") as plain:
        plain.writelines(block for _ in range(options.mib))
    run(f"minisign -GW -p sign.pub -s sign.key; $SVOICE encrypt {KEY} --sign plain -o sealed; "
        f"$SVOICE decrypt {KEY} --from me sealed -o out; cmp plain out", folder)
    age = "age -e -i age.key -o sealed plain"
    scripts = {
        "age": age,
        "age decrypt": "age -d -i age.key -o out sealed",
        "age, minisign": f"{age}; minisign -S -s sign.key -m sealed",
        "svoice": f"$SVOICE encrypt {KEY} plain -o sealed",
        "svoice decrypt": f"$SVOICE decrypt {KEY} sealed -o out",
        "svoice --sign": f"$SVOICE encrypt {KEY} --sign plain -o sealed",
        "svoice decrypt --from": f"$SVOICE decrypt {KEY} --from me sealed -o out",
    }
    if options.release:
        release = os.path.abspath(options.release)
        scripts["release"] = f"{release} encrypt {KEY} plain -o sealed"
    take_turns(scripts, folder, options.rounds)


def plant(folder: Path, count: int) -> None:
    """Files of up to 8 kB, a hundred to a folder."""
    chance = random.Random(1)
    for number in range(count):
        path = folder / "tree" / str(number // 10_000) / str(number // 100) / str(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(chance.randbytes(chance.randrange(8000)))


def tree(options: argparse.Namespace, folder: Path) -> None:
    plant(folder, options.files)
    scripts = {
        "svoice": f"$SVOICE encrypt {KEY} tree -o sealed",
        "svoice --sign": f"$SVOICE encrypt {KEY} --sign tree -o sealed",
        "svoice decrypt --from": f"$SVOICE decrypt {KEY} --from me sealed -o out",
    }
    if not options.alone:
        scripts["a loop over age"] = (
            "key=$(age-keygen -y age.key);"
            "find tree -type d -printf 'sealed/%P\\n' | xargs mkdir -p;"
            "find tree -type f -printf '%P\\n' | while read -r name; do "
            'age -r "$key" -o "sealed/$name" "tree/$name"; done')
    take_turns(scripts, folder, options.rounds)


def kill(options: argparse.Namespace, folder: Path) -> None:
    plant(folder, options.files)
    for words in f"encrypt {KEY} --sign tree -o sealed", f"decrypt {KEY} --from me sealed -o out":
        kills, status = -1, -9
        while status == -9:
            with subprocess.Popen([os.environ["SVOICE"], *words.split(), "--quiet"],
                                  cwd=folder) as process:
                time.sleep(random.uniform(0, 0.03 * (kills + 2)))
                process.kill()
            kills, status = kills + 1, process.returncode
        print(f"{words.split()[0]}: status {status} after {kills} kills")
    run("diff -r tree out", folder)
    print(f"{options.files} files came back exactly")


def lengthen(folder: Path) -> None:
    """Repeats a voice message's first chunk for two hours, since coding that takes minutes."""
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests/e2e"))
    svx: Any = importlib.import_module("svx")
    file = svx.File((folder / "opus").read_bytes())
    secret = svx.identity_opener((folder / "svoice.key").read_text())
    frames = file.plaintext(secret)[:file.full]
    (folder / "opus").write_bytes(file.with_plaintext(frames * 1250 + bytes(2), secret))


def seek(options: argparse.Namespace, folder: Path) -> None:
    """Times the whole command that plays the last moment of two hours."""
    hiss = "ffmpeg -f lavfi -i anoisesrc=d=60:r=48000:a=0.1"
    encrypt = f"$SVOICE encrypt {KEY} -o"
    run(f"{hiss} a.wav; {hiss} a.mp3; "
        f"ffmpeg -stream_loop 119 -i a.wav -c copy -f wav - | {encrypt} wav; "
        f"ffmpeg -stream_loop 119 -i a.wav -compression_level 0 a.flac; {encrypt} flac a.flac; "
        f"ffmpeg -stream_loop 120 -i a.mp3 -c copy -t 7200 b.mp3; {encrypt} mp3 b.mp3; "
        f"{encrypt} opus --codec opus a.wav", folder)
    lengthen(folder)
    play = f"$SVOICE decrypt {KEY} --play --device none --start"
    for kind in "wav", "opus", "flac", "mp3":
        run(f"{play} 1:59:59.9 {kind} --json > result", folder)
        last = json.loads((folder / "result").read_text())["seconds"] - 0.01
        times = [run(f"{play} {last:.3f} {kind}", folder)[0] for _ in range(options.rounds)]
        print(f"{kind:5} {1000 * statistics.median(times):4.0f} ms")


def stream(options: argparse.Namespace, folder: Path) -> None:
    zeroes = f"head -c {options.mib}M /dev/zero"
    seconds, peak = run(f"{zeroes} | $SVOICE encrypt {KEY} | $SVOICE decrypt {KEY} | "
                        f"cmp - <({zeroes})", folder)
    print(f"{options.mib} MiB through pipes and back, compared: {seconds:.1f} s, {peak:.1f} MiB")


def main() -> None:
    jobs = {"file": one_file, "tree": tree, "kill": kill, "seek": seek, "stream": stream}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs, nargs="?", default="file")
    parser.add_argument("--svoice", default="build/src/svoice")
    parser.add_argument("--release", help="an earlier svoice, to time beside this one")
    parser.add_argument("--folder", default="/dev/shm", help="needs three times the file's size")
    parser.add_argument("--mib", default=1024, type=int)
    parser.add_argument("--files", default=10_000, type=int)
    parser.add_argument("--alone", action="store_true", help="leave out the loop over age")
    parser.add_argument("--rounds", default=3, type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        os.environ.update(SVOICE=os.path.abspath(options.svoice), HOME=folder)
        run(f"age-keygen -o age.key; $SVOICE id {KEY}", Path(folder))
        jobs[options.job](options, Path(folder))


if __name__ == "__main__":
    main()
