"""svoice latency measures: a known delay shows, and a lost probe is not made up for.

Only lower bounds and sums are checked here, since a loaded machine adds delay of its own.
"""
import json

import pytest

from calls import listen

STAGES = "capture framing encode seal pacing network open buffer decode playback".split()


def measure(person, *words):
    """For long enough that one pause of the machine does not spoil every burst."""
    return json.loads(person.run("latency", "--json", "--duration", "4", *words).stdout)


def unexplained_ms(report, probe_error_ms):
    """Medians add up only as far as the delay was steady, which it is but on a busy machine."""
    return probe_error_ms + report["max_ms"] - report["histogram"][0]["from_ms"]


def test_the_report_is_whole_and_needs_no_keys(alice):
    text = alice.run("latency").stdout
    assert text.startswith("Mouth to ear: ") and "#" in text and "22.5 ms" in text
    assert all(f"\n  {stage} " in text for stage in STAGES)
    assert not alice.config.exists()


def test_a_simulated_delay_shows_in_the_probe_and_in_its_stage(alice):
    report = measure(alice, "--simulate", "delay=300", "--cipher", "aes-128-cbc")
    assert list(report["stages"]) == STAGES and report["cipher"] == "aes-128-cbc"
    assert report["stages"]["network"]["median_ms"] >= 300
    assert 330 < report["mouth_to_ear_ms"] <= report["p99_ms"] <= report["max_ms"]
    assert report["unaccounted_ms"] == pytest.approx(0, abs=unexplained_ms(report, 1))
    assert sum(bar["count"] for bar in report["histogram"]) == report["bursts_found"]


def test_the_probe_is_found_through_a_vocoder(alice):
    report = measure(alice, "--codec", "melp", "--frames-per-packet", "4")
    assert report["codec"] == "melp" and report["mouth_to_ear_ms"] > 90
    assert report["unaccounted_ms"] == pytest.approx(0, abs=unexplained_ms(report, 6))


def test_a_mirror_gives_half_the_way_there_and_back(alice, bob):
    with listen(bob, "--mirror", "--simulate", "delay=400") as mirror:
        report = measure(alice, mirror.address)
    assert report["mirror"] and 230 < report["mouth_to_ear_ms"] < 400


def test_a_listener_that_is_no_mirror_is_spared_the_probe(alice, bob):
    with listen(bob, "--auto-answer", "anyone") as answering:
        log = alice.run("latency", answering.address, status=4).stderr
    assert "never came back" in log and "--mirror" in log


def test_a_dead_link_gives_no_figure(alice):
    done = alice.run("latency", "--simulate", "loss=100", status=4)
    assert "never came back" in done.stderr and not done.stdout


def test_devices_with_nothing_between_them_give_no_figure(alice):
    done = alice.run("latency", "--capture", "none", "--playback", "null", "--duration", "1",
                     status=3)
    assert "never came back from the speaker" in done.stderr and not done.stdout
