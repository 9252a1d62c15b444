"""`svoice bench`: what it reports and refuses. How fast anything is, is no test's business."""
import json
import os
from pathlib import Path

import pytest

KEYS = {"operation", "impl", "bytes", "ns", "default"}


def rows_of(person, *words):
    rows = [json.loads(line) for line in person.run("bench", "--json", *words).stdout.splitlines()]
    assert rows and all(KEYS <= row.keys() for row in rows)
    return rows


def test_check_verifies_every_family(alice):
    rows = rows_of(alice, "--check")
    assert all(row["ok"] and row["cases"] >= 2 and row["impl"] != row["baseline"] for row in rows)
    assert {"aes-256-gcm-seal", "aes-256-gcm-open", "aes-128-ctr", "aes-192-cbc-decrypt", "sha-256",
            "speedy-7-192-ctr", "rsa-2048-private", "ntru-keygen", "ntru-encaps",
            "ntru-decaps", "ml-kem-768-keygen", "ml-kem-768-encaps",
            "ml-kem-768-decaps"} <= {row["operation"] for row in rows if row["default"]}


def test_ml_kem_agrees_with_openssl_on_random_keys(alice):
    newer = os.environ.get("SVOICE_OPENSSL")
    if newer:
        alice.env["LD_LIBRARY_PATH"] = str(Path(newer).parents[1] / "lib")
    rows = rows_of(alice, "--check", "ml-kem")
    if not newer and rows[0]["baseline"] != "openssl":
        pytest.skip("OpenSSL has ML-KEM from 3.5; SVOICE_OPENSSL may name such a command")
    assert all(row["ok"] and row["baseline"] == "openssl" and row["cases"] >= 50 for row in rows)
    assert {"portable", "reference"} <= {row["impl"] for row in rows}


@pytest.mark.parametrize("impl", ["table", "openssl"])
def test_check_of_one_kernel_has_a_witness(alice, impl):
    said = alice.run("bench", "--check", "--impl", impl, "aes-128-ctr").stdout
    assert said.split() == "aes-128-ctr ok: 1 of 1 kernels agree with openssl".split()


def test_a_prefix_selects_operations_and_one_kernel_is_the_default(alice):
    rows = rows_of(alice, "aes-256-gcm-s", "x25519")
    for case in [("aes-256-gcm-seal", 92), ("aes-256-gcm-seal", 65536), ("x25519", 32)]:
        assert sum(row["default"] for row in rows if (row["operation"], row["bytes"]) == case) == 1
    assert {row["operation"] for row in rows} == {"aes-256-gcm-seal", "x25519"}
    packets = {row["impl"]: row for row in rows if row["bytes"] == 92}
    assert packets["portable"]["constant_time"] and not packets["reference"]["constant_time"]
    for row in packets.values():
        assert row["ratio"] == pytest.approx(packets["openssl"]["ns"] / row["ns"], 0.01, 0.0001)


def test_impl_leaves_that_kernel_and_openssl(alice):
    lines = alice.run("bench", "--impl", "same", "aes-128-key").stdout.splitlines()
    table = lines[lines.index("aes-128-key") + 2:]
    assert [line.split()[:2] for line in table] == [["same", "no"], ["openssl", "no"]]
    assert "estimated" in " ".join(lines) and max(map(len, lines)) <= 80


def test_frames_have_three_stages_and_the_size_of_real_packets(alice):
    rows = rows_of(alice, "frame-melp-aes")
    assert [row["impl"] for row in rows] == ["plain", "optimised", "hardware"] * 3
    assert [row["wire_bytes"] for row in rows if row["default"]] == [33, 40, 33]
    assert all(0 < row["seal_ns"] < row["ns"] <= row["p99_ns"] for row in rows)
    for row in rows:
        assert row["frame_share"] == pytest.approx((row["ns"] + row["open_ns"]) / 22.5e6, abs=1e-4)


def test_openssl_is_named_with_its_version_and_provider(alice):
    row = rows_of(alice, "--impl", "openssl", "aes-128-cbc-e")[0]
    assert row["openssl_uses"] == "default provider"
    said = alice.run("bench", "--impl", "openssl", "aes-128-eea2").stdout
    assert f"OpenSSL {row['openssl_version']}." in said and "uses the default provider" in said


def test_a_configured_engine_is_named_and_becomes_a_stage(alice):
    plugin = Path(os.environ["SVOICE_BUILD"], "tests", "soft_engine.so")
    if b"bind_engine" not in plugin.read_bytes():
        pytest.skip("this OpenSSL has no engines")
    config = alice.home / "engine.cnf"
    config.write_text("openssl_conf = init\n[init]\nengines = engines\n[engines]\nsoft = soft\n"
                      f"[soft]\ndynamic_path = {plugin}\ndefault_algorithms = CIPHERS\n")
    alice.env["OPENSSL_CONF"] = str(config)
    rows = rows_of(alice, "--impl", "openssl", "aes-128-cbc-e", "aes-128-ctr", "frame-melp-aes")
    assert {(row["operation"], row["impl"], row["openssl_uses"])
            for row in rows if "openssl_uses" in row} == {
        ("aes-128-cbc-encrypt", "openssl", "soft engine"),
        ("aes-128-ctr", "openssl", "default provider"),
        ("frame-melp-aes-128-cbc", "engine", "soft engine")}


def test_a_call_is_the_sum_of_its_parts(alice):
    rows = rows_of(alice, "call")
    assert [row["impl"] for row in rows] == ["software", "accelerated"]
    for row in rows:
        parts = [row["handshake_ns"], row["rekeying_ns"], row["packets_ns"]]
        assert min(parts) > 0 and row["ns"] == pytest.approx(sum(parts))


def test_the_comparisons_print_as_tables(alice):
    said = alice.run("bench", "frame-melp-aes-128-cbc", "hot-aes", "call").stdout
    for words in ["22.5 ms frame: melp", "AES key expansion", "software only", "nergy",
                  "plain      the reference kernels", "paper: 140, 52.3, 7.89 ms", "paper: 3540"]:
        assert words in said
    assert max(map(len, said.splitlines())) <= 80


@pytest.mark.parametrize("words", [["des"], ["sha", "des"], ["--check", "call"], ["--impl", "des"]])
def test_what_does_not_exist_is_refused_before_any_work(alice, words):
    done = alice.run("bench", *words, status=2)
    assert done.stdout == "" and words[-1] in done.stderr
