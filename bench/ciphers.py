#!/usr/bin/env python3
"""Runs each suite through a call under loss, and draws delay, loss and quality as SVG.

    bench/ciphers.py docs/ciphers.svg

Quality is wideband PESQ, and is left out unless this Python has the pesq and scipy modules.
"""
import argparse
import json
from pathlib import Path
from typing import NamedTuple

from harness import calls, real_speech, two_people, wideband_pesq

SUITES = "aes-256-gcm aes-128-cbc aes-128-ctr speedy-7-192 ntru rsa-2048 rsa-1024".split()
LABELS, PANEL, BAR, ROW, TOP = 105, 175, 115, 24, 58


class Result(NamedTuple):
    delay_ms: float
    lost_percent: float
    unrepaired_percent: float
    quality: float | None
    kbit_per_s: float
    late: int


def measure(suite: str, link: str, seconds: int) -> Result:
    options = ("--cipher", suite, "--simulate", link)
    with two_people() as (alice, bob):
        said = real_speech(alice.home / "said.wav", seconds)
        with calls.listen(bob, "--once", "--auto-answer", "anyone", "--output", "heard.wav",
                          "--cipher", suite) as listener:
            calls.call(alice, listener.address, "--input", "said.wav", *options).finish()
            summary = listener.finish().last("summary")
        quality = wideband_pesq(said, calls.read_wav(bob.home / "heard.wav"))
        latency = json.loads(alice.run("latency", "--json", "--duration", seconds // 2,
                                       *options).stdout)
    unrepaired = max(0, summary["packets_lost"] + summary["packets_late"]
                     - summary["frames_recovered"])
    return Result(latency["mouth_to_ear_ms"], summary["loss_percent"],
                  100 * unrepaired / (summary["packets_received"] + summary["packets_lost"]),
                  quality, listener.last("connected")["wire_kbit_per_s"], summary["packets_late"])


def panel(left: int, title: str, values: list[float], digits: int) -> str:
    shapes = [f'<text x="{left}" y="{TOP - 12}" font-weight="bold">{title}</text>']
    for row, value in enumerate(values):
        width, top = BAR * value / (max(values) or 1), TOP + row * ROW
        shapes.append(f'<rect x="{left}" y="{top}" width="{width:.1f}" height="16" fill="#37a"/>'
                      f'<text x="{left + width + 5:.1f}" y="{top + 13}">{value:.{digits}f}</text>')
    return "\n".join(shapes)


def draw(results: list[Result], link: str) -> str:
    panels = [("Mouth to ear, ms", [each.delay_ms for each in results], 1),
              ("Packets lost, %", [each.lost_percent for each in results], 1),
              ("Frames not repaired, %", [each.unrepaired_percent for each in results], 1),
              ("PESQ, wideband", [each.quality for each in results if each.quality], 2),
              ("On the wire, kbit/s", [each.kbit_per_s for each in results], 0)]
    panels = [each for each in panels if each[1]]
    width, height = LABELS + PANEL * len(panels), TOP + ROW * len(SUITES) + 6
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        f'<text x="8" y="20" font-size="14">Each suite in a call with --simulate {link}</text>',
        *(f'<text x="8" y="{TOP + row * ROW + 13}">{suite}</text>'
          for row, suite in enumerate(SUITES)),
        *(panel(LABELS + PANEL * column, *each) for column, each in enumerate(panels)),
        "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("svg", type=Path)
    parser.add_argument("--simulate", default="loss=5,delay=20,seed=1")
    parser.add_argument("--seconds", type=int, default=20, help="of speech for each suite")
    chosen = parser.parse_args()
    measured = []
    for name in SUITES:
        measured.append(measure(name, chosen.simulate, chosen.seconds))
        print(name, measured[-1], flush=True)
    chosen.svg.write_text(draw(measured, chosen.simulate))
