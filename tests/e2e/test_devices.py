"""svoice devices, and calls on sound cards that misbehave."""
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from calls import RATE, End, call, likeness, listen, speech

PLUGIN = Path(os.environ["SVOICE_BUILD"]) / "tests" / "awkward_card.so"
TAPE_SECONDS = 120


class Card:
    """A person's default device. Its microphone says `said` over and over."""

    def __init__(self, person, settings="", said=()):
        self.fault, self.speaker = person.home / "fault", person.home / "speaker"
        microphone, config = person.home / "microphone", person.home / "alsa.conf"
        rounds = TAPE_SECONDS * RATE // len(said) if len(said) else 0
        microphone.write_bytes((np.array(said) * 32767).astype("<i2").tobytes() * rounds)
        with open(self.speaker, "wb") as tape:
            tape.truncate(2 * TAPE_SECONDS * RATE)
        self.fault.write_text("-")
        config.write_text(f"""
            defaults.namehint.showall off
            pcm_type.awkward.lib "{PLUGIN}"
            pcm.default {{ type awkward {settings} epoch_us {time.monotonic_ns() // 1000}
                microphone "{microphone}" speaker "{self.speaker}" fault "{self.fault}" }}
            pcm.desk {{ type null hint.description "Desk\nmicrophone\\033[2J" }}
            pcm.upmix {{ type null hint.description "A converter" }}""")
        person.env["ALSA_CONFIG_PATH"] = str(config)

    def set_fault(self, letter):
        with open(self.fault, "r+") as file:
            file.write(letter)

    def played(self):
        """From the first sound to the last."""
        tape = np.fromfile(self.speaker, "<i2")
        first, last = np.flatnonzero(tape)[[0, -1]]
        return tape[first:last] / 32768


def listed(person, *words):
    lines = person.run("devices", "--json", *words).stdout.splitlines()
    return [json.loads(line) for line in lines]


def test_the_list_runs_from_default_to_none(alice):
    Card(alice)
    devices = listed(alice)
    assert [device["name"] for device in devices] == ["default", "desk", "none"]
    assert devices[1] == {"name": "desk", "description": "Desk microphone\x1b[2J",
                          "capture": True, "playback": True}
    assert "upmix" in [device["name"] for device in listed(alice, "--all")]
    table = alice.run("devices").stdout
    assert "Desk microphone" in table and "\x1b" not in table


def test_a_trial_beeps_and_measures(alice):
    card = Card(alice, "rate 44100 channels 2 format S24_3LE voice_channel 2",
                said=0.25 * np.sin(np.arange(100) * np.pi / 50))
    report = json.loads(alice.run("devices", "--test", "--duration", 0.7, "--json").stdout)
    for side in report["capture"], report["playback"]:
        assert (side["working"], side["rate"], side["format"]) == (True, 44100, "S24_3LE")
    assert report["capture"]["peak_db"] == pytest.approx(-12, abs=1.5)
    spectrum = np.abs(np.fft.rfft(card.played(), 44100))
    assert spectrum.argmax() == pytest.approx(440, abs=15)


def test_a_trial_says_that_the_microphone_is_silent(alice):
    Card(alice)
    assert "only silence" in alice.run("devices", "--test", "--duration", 0.5).stderr


def peak_db(person, *words):
    report = person.run("devices", "--test", "--duration", 0.5, "--json", *words).stdout
    return json.loads(report)["capture"]["peak_db"]


def test_a_trial_takes_one_channel_without_its_offset(alice):
    Card(alice, "channels 4 voice_channel 3",
         said=0.06 + 0.003 * np.sin(np.arange(100) * np.pi / 50))
    assert peak_db(alice, "--channel", 3) == pytest.approx(-50.5, abs=1.5)
    assert peak_db(alice, "--channel", 1) is None
    assert "no channel 5, only 4" in alice.run("devices", "--test", "--channel", 5, status=3).stderr


def test_someone_outside_the_audio_group_is_told_so(alice):
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-ec",
              "mount -t tmpfs tmpfs /dev; mkdir /dev/snd; : >/dev/snd/controlC0; "
              'chmod 0 /dev/snd/*; exec setpriv --bounding-set -all --inh-caps -all "$@"', "sh"]
    if subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs mount namespaces")
    for words, status in ((), 0), (("--test", "--device", "hw:0"), 3):
        with End(alice, "devices", *words, prefix=prefix) as end:
            assert "join the audio group" in end.finish(status).log


@pytest.mark.parametrize("fault, complaint", [
    ("u", "no such device"), ("b", "it is in use"), ("s", "delivers no sound"),
    ("h", "does not answer")])
def test_a_trial_explains_a_bad_device(alice, fault, complaint):
    Card(alice).set_fault(fault)
    said = alice.run("devices", "--test", "--duration", 0.5, status=3).stderr
    assert complaint in said and '"default"' in said


def test_a_device_is_named_only_for_a_trial(alice):
    assert "--test" in alice.run("devices", "--device", "none", status=2).stderr


def test_a_busy_device_rings_nobody(alice, bob):
    Card(alice).set_fault("b")
    with listen(bob) as answering:
        assert "it is in use" in alice.run("call", answering.address, status=3).stderr
    assert "ringing" not in [event["event"] for event in answering.events]


def test_a_call_outlives_its_sound_card(alice, bob):
    said = speech(1)
    Card(alice, said=said)
    card = Card(bob)
    with listen(bob, "--once", "--auto-answer", "anyone", "--device", "default") as answering, \
         call(alice, answering.address, "--device", "default") as calling:
        answering.expect("connected")
        for fault, working in ("u", False), ("-", True):
            card.set_fault(fault)
            news = [answering.expect("device") for _ in range(2)]
            assert {(event["kind"], event["working"]) for event in news} == \
                {("microphone", working), ("speaker", working)}
        time.sleep(1.5)
        calling.stop()
        answering.finish()
    assert likeness(said, card.played()[-3 * RATE:]) > 0.8


def test_a_card_that_is_busy_at_the_answer_is_named_and_nothing_is_connected(alice, bob):
    card = Card(bob)
    with listen(bob, "--once", "--capture", "default", "--playback", "none") as answering, \
         call(alice, answering.address):
        answering.expect("ringing")
        card.set_fault("b")
        answering.type("answer")
        assert answering.finish(3).last("ended")["reason"] == "failed"
    assert "in use" in answering.last("error")["message"]
    assert "Connected" not in answering.log and "You hung up" not in answering.log


def test_hanging_up_does_not_wait_for_a_card_that_hangs(alice, bob):
    card = Card(bob)
    with listen(bob, "--capture", "default", "--playback", "none") as answering, \
         call(alice, answering.address) as calling:
        answering.expect("ringing")
        card.set_fault("h")
        answering.type("answer")
        calling.expect("connected")
        answering.type("hangup")
        assert answering.expect("ended")["reason"] == "hung_up"
        assert calling.finish().last("ended")["reason"] == "peer_hung_up"
        card.set_fault("-")
