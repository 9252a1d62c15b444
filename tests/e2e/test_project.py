"""The help, the manual and the completions keep in step, and includes point down the layers."""
import os
import re
import subprocess
import sys
from pathlib import Path

from people import SVOICE

ROOT = Path(os.environ["SVOICE_SOURCE"])
MANUAL = (ROOT / "man/svoice.1").read_text().replace("\\-", "-")


def section(title):
    return MANUAL.split(f".SH {title}\n")[1].split(".SH ")[0]


def commands_in_help(person):
    listing = person.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", listing, re.M)


def test_the_manual_has_every_command_and_the_version(alice):
    assert re.findall(r"\.TP\n\.B (\S+)", section("COMMANDS")) == commands_in_help(alice)
    assert f'"{alice.run("--version").stdout.strip()}"' in MANUAL.splitlines()[0]


def test_the_manual_gives_each_command_the_options_that_it_has(alice):
    commands = commands_in_help(alice)
    documented = {("decrypt", "--device")}  # told in passing
    for part in section("OPTIONS").split(".SS ")[1:]:
        heading = part.splitlines()[0]
        forms = re.findall(r"(?<!\S)--?[a-z][-a-z]*", " ".join(re.findall(r"\.T[PQ]\n(.*)", part)))
        owners = commands if heading == "All commands" else heading.split(", ")
        documented |= {(command, form) for command in owners for form in forms}
    real = set()
    for command in commands:
        text = alice.run(command, "--help").stdout
        assert "Examples:" in text
        for forms in re.findall(r"^  (?:(-\w),|   ) (--\S+)", text, re.M):
            real |= {(command, form) for form in forms if form}
    assert documented == real


def test_the_completions_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make-completions", SVOICE, tmp_path],
                   check=True)
    for committed in (ROOT / "data/completions").iterdir():
        assert committed.read_text() == (tmp_path / committed.name).read_text()


def test_bash_completes_commands_options_values_and_peers(alice, bob):
    def offers(*words):
        script = ('source "$0"; COMP_WORDS=(svoice "$@"); COMP_CWORD=$#; '
                  '_svoice svoice "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        return subprocess.check_output(
            ["bash", "-c", script, ROOT / "data/completions/svoice.bash", *words], text=True,
            env={**alice.env, "PATH": f"{Path(SVOICE).parent}:{os.environ['PATH']}"}).split()

    alice.run("peers", "add", "bob", "-", input=bob.run("id", "--export").stdout)
    assert offers("l") == ["listen", "latency"]
    assert offers("listen", "--mi") == ["--mirror"]
    assert offers("call", "b") == offers("encrypt", "-r", "") == ["bob"]
    alice.run("peers", "add", "O'Brien", "-", input=bob.run("id", "--export").stdout)
    assert offers("call", "O") == offers("call", "O\\'B") == ["O\\'Brien"]
    known = alice.run("call", "bob", "--cipher", "des", status=2).stderr
    assert offers("call", "--cipher", "") == re.findall(r"[a-z]+(?:-\w+)+|ntru", known)


def test_includes_point_down_the_layers():
    table = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("## ")[0]
    layers = re.findall(r"^\| `(\w+)` \|", table, re.M)
    assert set(layers) == {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    for depth, layer in enumerate(layers):
        for path in (ROOT / "src" / layer).rglob("*.[chS]"):
            for included in re.findall(r'#\s*include "([^/"]*)', path.read_text()):
                assert included in layers[depth:], f"{path} includes from {included}"


def test_every_test_is_in_the_build():
    listed = set(re.findall(r"['/](\w+)'", (ROOT / "tests/meson.build").read_text()))
    for pattern in "unit/**/test_*.c", "e2e/test_*.py", "fuzz/fuzz_*.c":
        assert {path.stem[5:] for path in (ROOT / "tests").glob(pattern)} <= listed


def test_links_between_the_pages_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    for page in pages:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^-\w ]", "", h).replace(" ", "-") for h in headings]
    assert all(f"docs/{page.name}" in pages[0].read_text() for page in pages[1:])
