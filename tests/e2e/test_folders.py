"""Whole folders: encrypted, resumed, checked against their manifest, and restored."""
import json
import os
import pathlib
import random
import resource
import shutil
import struct
import subprocess

import pytest

import svx
from people import SVOICE
from sounds import vowels, wav_bytes

NAMES = ["a", "b", "sub/c", "sub/deep/-d e\n\x1b[2J", "sub/old.svx", os.fsdecode(b"caf\xe9")]


def fill(folder, names):
    for name in names:
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(random.Random(os.fsencode(name)).randbytes(len(name) * 100))


def contents(folder):
    return {path.relative_to(folder): path.is_dir() or
            (path.read_bytes(), path.stat().st_mtime_ns, path.stat().st_mode & 0o100)
            for path in folder.rglob("*")}


def report(person, *words, status=0):
    """The lines for files, by input, and the last, for the folder."""
    *files, whole = map(json.loads, person.run(*words, "--json", status=status,
                                               errors="replace").stdout.splitlines())
    return {line["input"]: line for line in files}, whole


@pytest.fixture
def archive(alice):
    fill(alice.home / "in", NAMES)
    alice.run("encrypt", "--sign", "in", "-o", "out")
    return alice.home / "out"


def test_a_tree_comes_back_exactly(alice):
    source = alice.home / "in"
    fill(source, NAMES)
    (source / "empty/too").mkdir(parents=True)
    (source / "a").chmod(0o755)
    (source / "big").write_bytes(random.Random(1).randbytes(2_000_000))
    assert "in/ -> in.svx: 7 files" in alice.run("encrypt", "in/").stderr
    original = contents(source)
    shutil.rmtree(source)
    assert "is not signed" in alice.run("decrypt", "in.svx").stderr
    assert contents(source) == original
    assert report(alice, "decrypt", "in.svx")[1]["files_skipped"] == 7
    (source / "b").write_bytes(b"newer work")
    assert "--force" in alice.run("decrypt", "in.svx", status=1).stderr
    alice.run("decrypt", "--force", "in.svx")
    assert contents(source) == original


def test_a_run_that_is_killed_again_and_again_is_finished_by_the_next(alice, bob):
    source, chance = alice.home / "in", random.Random(2)
    fill(source, [f"{n % 7}/{n % 3}/{n}" for n in range(600)])
    key = bob.run("id", "--export").stdout.strip()
    alice.run("id")
    for person, *words in ((alice, "encrypt", "--sign", "-r", key, source, "-o", bob.home / "out"),
                           (bob, "decrypt", "out", "-o", "back")):
        for lines in sorted(chance.sample(range(1, 400), 4)):
            with subprocess.Popen([SVOICE, *words, "--json"], cwd=person.home, env=person.env,
                                  stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as busy:
                assert all(busy.stdout.readline() for _ in range(lines))
                busy.kill()
        assert report(person, *words)[1]["files_skipped"] > 0
    assert contents(bob.home / "back") == contents(source)


def test_check_names_what_is_missing_added_replaced_swapped_or_damaged(alice, bob, archive):
    assert report(alice, "decrypt", "--check", "--from", "me", "out")[1]["files"] == len(NAMES)
    key = alice.run("id", "--export").stdout.strip()
    bob.run("encrypt", "-r", key, "--force", "-o", archive / "sub/c.svx", input="forged")
    shutil.copy(archive / "a.svx", archive / "sub/extra.svx")
    (archive / "a.svx").rename(archive / "t")
    (archive / "b.svx").rename(archive / "a.svx")
    (archive / "t").rename(archive / "b.svx")
    shutil.rmtree(archive / "sub/deep")
    os.truncate(archive / "sub/old.svx.svx", 1500)
    files, whole = report(alice, "decrypt", "--check", "--quiet", "out", status=5)
    assert {name: line["problem"] for name, line in files.items()} == {
        "out/a.svx": "swapped", "out/b.svx": "swapped", "out/sub/c.svx": "replaced",
        "out/sub/extra.svx": "added", f"out/{NAMES[3]}.svx": "missing",
        "out/sub/old.svx.svx": "damaged"}
    assert (whole["ok"], whole["files"], whole["files_failed"]) == (False, 1, 6)
    said = alice.run("decrypt", "out", "-o", "back", status=5).stderr
    assert "belongs at out/b.svx" in said and "\x1b" not in said
    assert [path.name for path in (alice.home / "back").rglob("*") if path.is_file()] == NAMES[-1:]


def test_only_the_signers_own_manifest_will_do(alice, bob, archive):
    key, manifest = alice.run("id", "--export").stdout.strip(), archive / "svoice-manifest"
    words = "decrypt", "--from", "me", "out", "-o", "back"
    shutil.copy(archive / "a.svx", manifest)
    assert "not a manifest" in alice.run(*words, status=5).stderr
    manifest.unlink()
    assert "is missing" in alice.run("decrypt", "--check", "out", status=5).stderr
    shutil.rmtree(archive)
    bob.run("encrypt", "-r", key, alice.home / "in", "-o", archive)
    assert "is not signed" in alice.run(*words, status=5).stderr
    manifest.unlink(), (archive / ".svoice-journal").unlink()
    assert "nobody has signed" in alice.run(*words, status=5).stderr
    assert not (alice.home / "back").exists()
    assert "has no manifest" in alice.run("decrypt", "out", "-o", "back").stderr
    assert (alice.home / "back/sub/c").read_bytes() == (alice.home / "in/sub/c").read_bytes()


def test_a_second_run_signs_nothing_that_was_planted(alice, bob, archive):
    key = alice.run("id", "--export").stdout.strip()
    fill(alice.home / "in", ["new"])
    for name in "a.svx", "new.svx":
        bob.run("encrypt", "-r", key, "--force", "-o", archive / name, input="forged")
    said = alice.run("encrypt", "--sign", "in", "-o", "out", status=1).stderr
    assert "in/a was altered" in said and "out/new.svx already exists" in said
    assert "out/new.svx was added" in alice.run("decrypt", "out", "-o", "back", status=5).stderr
    assert (alice.home / "back/a").read_bytes() == (alice.home / "in/a").read_bytes()


def test_a_second_run_follows_edits_and_loses_nothing(alice, archive):
    source, words = alice.home / "in", ("encrypt", "--sign", "in", "-o", "out")
    kept = (source / "b").read_bytes()
    (source / "b").unlink()
    times = (source / "a").stat()
    (source / "a").write_bytes(bytes(times.st_size))
    os.utime(source / "a", ns=(times.st_atime_ns, times.st_mtime_ns))
    (alice.home / "other").write_bytes(b"from another card")
    (alice.home / "other").rename(source / "sub/c")
    files, whole = report(alice, *words, status=1)
    assert "not the file that was encrypted" in files["in/sub/c"]["error"]
    assert (whole["files"], whole["files_skipped"]) == (4, 3)
    assert report(alice, *words, "--force")[1]["files_skipped"] == 4
    alice.run("decrypt", "--from", "me", "out", "-o", "back")
    assert (alice.home / "back/b").read_bytes() == kept
    (alice.home / "back/b").unlink()
    assert contents(alice.home / "back") == contents(source)
    assert "other" in alice.run("encrypt", "in", "-o", "out", status=1).stderr


def test_a_folder_under_a_passphrase_needs_no_identity_and_one_salt(alice):
    (alice.home / "pass").write_text("five random words are best")
    for names in NAMES[:2], NAMES[2:3]:
        fill(alice.home / "in", names)
        alice.run("encrypt", "--passphrase-file", "pass", "in", "-o", "out")
    assert len({svx.File(path.read_bytes()).entries[0][1][:16]
                for path in (alice.home / "out").rglob("*.svx")}) == 1
    alice.run("decrypt", "--passphrase-file", "pass", "out", "-o", "back")
    assert contents(alice.home / "back") == contents(alice.home / "in")
    assert not alice.config.exists()


def test_links_are_followed_in_neither_direction(alice, bob):
    source = alice.home / "in"
    fill(source, NAMES), fill(bob.home, ["private"])
    (source / "to-folder").symlink_to(bob.home)
    (source / "to-file").symlink_to(bob.home / "private")
    os.mkfifo(source / "fifo")
    for _ in range(2):
        assert alice.run("encrypt", "in", "-o", "in/out").stderr.count("is left out") == 3
    assert len(list((source / "out").rglob("*.svx"))) == len(NAMES)
    (alice.home / "back").mkdir()
    (alice.home / "back/sub").symlink_to(bob.home)
    assert "a link" in alice.run("decrypt", "--force", "in/out", "-o", "back", status=1).stderr
    assert os.listdir(bob.home) == ["private"]
    for output in "in", ".":
        assert "of its own" in alice.run("encrypt", "in", "-o", output, status=2).stderr


@pytest.mark.parametrize("path", [b"../escaped", b"/escaped", b"a/../../escaped"])
def test_no_stored_name_escapes(alice, path):
    fill(alice.home / "in", ["a"])
    alice.run("encrypt", "in", "-o", "out")
    manifest = alice.home / "out/svoice-manifest"
    manifest.write_bytes(svx.File(manifest.read_bytes()).with_plaintext(
        struct.pack(">BBH", 1, 1, len(path)) + path,
        svx.identity_opener((alice.config / "identity").read_text())))
    assert "outside its folder" in alice.run("decrypt", "out", "-o", "back", status=5).stderr
    assert sorted(os.listdir(alice.home)) == [".config", "in", "out"]


def test_a_file_that_cannot_be_written_stops_no_other(alice):
    fill(alice.home / "in", NAMES)
    (alice.home / "in/big").write_bytes(bytes(200_000))
    alice.run("encrypt", "in", "-o", "out", status=1,
              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    assert report(alice, "encrypt", "in", "-o", "out")[1]["files_skipped"] == len(NAMES)


def test_a_second_decrypt_takes_nothing_on_trust(alice, archive):
    """A power cut can leave a file with its size and time but not its bytes."""
    words, back = ("decrypt", "--from", "me", "out", "-o", "back"), alice.home / "back"
    alice.run(*words)
    times = (back / "a").stat()
    (back / "a").write_bytes(bytes(times.st_size))
    os.utime(back / "a", ns=(times.st_atime_ns, times.st_mtime_ns))
    os.utime(back / "sub/c", (0, 0))
    shutil.copy(archive / "a.svx", archive / "b.svx")
    files, whole = report(alice, *words, status=5)
    assert "differs" in files["out/a.svx"]["error"] and files["out/b.svx"]["problem"] == "swapped"
    assert (whole["files_skipped"], whole["files_failed"]) == (len(NAMES) - 2, 2)


def test_a_folder_without_a_manifest_can_be_decrypted_as_it_grows(alice):
    calls = alice.home / "calls"
    calls.mkdir()
    for count, name in enumerate(["first.wav.svx", "second.wav.svx", "THIRD.WAV.SVX"]):
        alice.run("encrypt", *["--codec", "opus"] * (count == 0), "-o", calls / name,
                  input=wav_bytes(vowels(0.2)), text=False)
        whole = report(alice, "decrypt", "calls", "-o", "back")[1]
        assert (whole["files"], whole["files_skipped"]) == (count + 1, count)
    edited = alice.home / "back/first.wav"
    edited.write_bytes(edited.read_bytes()[::-1])
    assert "first.wav already exists" in alice.run("decrypt", "calls", "-o", "back",
                                                   status=1).stderr


def test_a_file_added_in_other_capitals_is_named(alice, archive):
    shutil.copy(archive / "b.svx", archive / "a.SVX")
    files, _ = report(alice, "decrypt", "--check", "--quiet", "out", status=5)
    assert {name: line["problem"] for name, line in files.items()} == {"out/a.SVX": "added"}


@pytest.mark.parametrize("record", [0, 2, len(NAMES) - 1])
def test_a_file_cannot_be_taken_out_by_editing_the_journal(alice, archive, record):
    journal, name = archive / ".svoice-journal", sorted(NAMES)[record]
    data, records = journal.read_bytes(), []
    sizes = [2 + 24 + 16 + 3 + len(os.fsencode(it)) + 52 + 40 for it in sorted(NAMES)]
    for size in reversed(sizes):
        data, records = data[:-size], [data[-size:], *records]
    assert all(int.from_bytes(it[:2], "big") == len(it) - 42 for it in records)
    journal.write_bytes(data + b"".join(records[:record] + records[record + 1:]))
    shutil.rmtree(alice.home / "in"), (alice.home / "in").mkdir()
    (archive / f"{name}.svx").unlink()
    words = "encrypt", "--sign", "in", "-o", "out"
    assert "damaged or altered" in alice.run(*words, status=5, errors="replace").stderr
    assert report(alice, "decrypt", "--check", "out", status=5)[1]["files_failed"] == 1


def test_starting_again_names_the_copies_that_it_cannot_take_along(alice, bob, archive):
    (alice.home / "in/b").unlink()
    said = alice.run("encrypt", "--force", "-r", bob.run("id", "--export").stdout.strip(), "in",
                     "-o", "out").stderr
    assert "out/b.svx is not in the manifest" in said and said.count("not in the manifest") == 1


def test_a_folder_does_not_replace_its_passphrase_file(alice):
    fill(alice.home / "in", ["a", "pass"]), (alice.home / "back").mkdir()
    secret = alice.home / "back/pass"
    secret.write_text("five random words are best")
    alice.run("encrypt", "--passphrase-file", secret, "in", "-o", "out")
    said = alice.run("decrypt", "--force", "--passphrase-file", secret, "out", "-o", "back",
                     status=1).stderr
    assert "it is the passphrase file" in said and secret.read_text().startswith("five")


def test_a_stored_journal_is_still_taken(alice):
    fixtures = pathlib.Path(__file__).parent.parent / "fixtures" / "files"
    shutil.copytree(fixtures / "journalled", alice.home / "out"), (alice.home / "in").mkdir()
    key = "-i", fixtures / "identity"
    alice.run("encrypt", *key, "in", "-o", "out")
    assert report(alice, "decrypt", *key, "--check", "out")[1]["files"] == 1


@pytest.mark.parametrize("name", ["a.svx", "svoice-manifest", ".svoice-journal"])
def test_a_folder_whose_name_svoice_needs_is_named_at_the_start(alice, name):
    fill(alice.home / "in", ["a", f"{name}/b"])
    assert f"in/{name} has the name" in alice.run("encrypt", "in", "-o", "out", status=1).stderr
    assert "give a folder alone" in alice.run("encrypt", "in", "in/a", status=1).stderr


@pytest.mark.parametrize("before, after, copy", [("d/a", "d/a/b", "out/d/a.svx"),
                                                 ("d/a/b/c", "d/a", "out/d/a")])
def test_no_kept_copy_stands_in_the_way_of_a_newer_file(alice, before, after, copy):
    source, words = alice.home / "in", ("encrypt", "in", "-o", "out")
    fill(source, [before])
    alice.run(*words)
    shutil.rmtree(source), fill(source, [after])
    assert f"or remove {copy}\n" in alice.run(*words, status=1).stderr
    (alice.home / copy).rename(alice.home / "away")
    alice.run(*words)
    alice.run("decrypt", "out", "-o", "back")
    assert contents(alice.home / "back") == contents(source)
