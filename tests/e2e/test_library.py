"""The examples, built outside the checkout against an installed libsvoice."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from calls import PATIENCE, call, likeness, listen, read_wav, speech, tones_in, write_wav

ROOT = Path(os.environ["SVOICE_SOURCE"])

pytestmark = pytest.mark.skipif(os.environ.get("SVOICE_SANITIZE", "none") != "none",
                                reason="a sanitized library needs a sanitized program")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    subprocess.run(["meson", "install", "-C", os.environ["SVOICE_BUILD"], "--no-rebuild",
                    "--destdir", root], check=True)
    folder = next(root.rglob("svoice.pc")).parent
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "svoice"], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": folder, "PKG_CONFIG_SYSROOT_DIR": root}).split()
    for name in "speak", "answer":
        subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror",
                        next(root.rglob(f"{name}.c")), *flags, "-lm",
                        f"-Wl,-rpath,{folder.parent}", "-o", root / name], check=True)
    return root


def test_just_the_header_is_exported_and_all_of_it_is_in_the_manual(installed):
    header = next(installed.rglob("svoice.h")).read_text()
    declared = set(re.findall(r"^(?!typedef)\w.*\b(svoice_\w+)\(", header, re.M))
    symbols = subprocess.check_output(
        ["nm", "-D", "--defined-only", next(installed.rglob("libsvoice.so.1"))], text=True)
    assert set(re.findall(r" [^A] (\w+)", symbols)) == declared
    assert declared <= set(re.findall(r"svoice_\w+", (ROOT / "man/libsvoice.3").read_text()))


def test_speak_is_heard(installed, bob):
    said = write_wav(bob.home / "said.wav", speech(2))
    with listen(bob, "--once", "--auto-answer", "anyone", "--output", "heard.wav") as answering:
        printed = subprocess.check_output([installed / "speak", answering.address, said],
                                          text=True, timeout=PATIENCE)
        assert answering.finish().last("connected")["words"] in printed
    assert likeness(read_wav(said), read_wav(bob.home / "heard.wav")) > 0.8


def test_answer_speaks_and_hears_through_callbacks(installed, alice):
    said = write_wav(alice.home / "said.wav", speech(1.5))
    with subprocess.Popen([installed / "answer", "127.0.0.1:0"], stdout=subprocess.PIPE,
                          text=True) as answering:
        address = answering.stdout.readline().split()[-1]
        call(alice, address, "--input", said, "--output", "heard.wav").finish()
        assert float(answering.stdout.read().split()[-1]) > 0.1
    assert tones_in(read_wav(alice.home / "heard.wav"), 440, 700) == {440}
