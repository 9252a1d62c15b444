"""What the benchmarks of calls share: the end-to-end tests' helpers, and speech.

SVOICE names the program; the default is build/src/svoice.
"""
import contextlib
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Iterator

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SVOICE = Path(os.environ.get("SVOICE", ROOT / "build/src/svoice")).resolve()
SPEECH = Path("/usr/share/pocketsphinx/test/data/librivox")

os.environ["SVOICE"] = str(SVOICE)
sys.path.insert(0, str(ROOT / "tests/e2e"))
calls: Any = importlib.import_module("calls")
homes: Any = importlib.import_module("homes")
relay: Any = importlib.import_module("relay")
Person: Any = importlib.import_module("people").Person


@contextlib.contextmanager
def two_people() -> Iterator[tuple[Any, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        yield Person(Path(folder, "alice")), Person(Path(folder, "bob"))


def real_speech(path: Path, seconds: float) -> Any:
    """Read English from LibriVox, at 48 kHz, both in `path` and as an array."""
    if not SPEECH.exists():
        sys.exit("this needs speech and sox: apt-get install pocketsphinx-testdata sox")
    subprocess.run(["sox", *sorted(SPEECH.glob("*.wav")), "-r", "48000", path, "gain", "-n", "-3",
                    "repeat", str(int(seconds // 20)), "trim", "0", str(seconds)], check=True)
    return calls.read_wav(path)


def delay_at(said: Any, heard: Any, second: int) -> float:
    """How much later a second of speech stands in the one file than in the other, in ms."""
    piece, around = said[second * 48000:][:48000], heard[(second - 1) * 48000:][:3 * 48000]
    match = np.fft.irfft(np.fft.rfft(around) * np.fft.rfft(piece, len(around)).conj())
    return float(np.argmax(match) - 48000) / 48


def wideband_pesq(said: Any, heard: Any) -> float | None:
    """None where the pesq and scipy modules are not installed."""
    try:
        pesq, signal = importlib.import_module("pesq"), importlib.import_module("scipy.signal")
    except ImportError:
        return None
    return float(pesq.pesq(16000, signal.resample_poly(said, 1, 3),
                           signal.resample_poly(heard, 1, 3), "wb"))
