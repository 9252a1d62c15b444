"""Private PulseAudio and PipeWire servers whose only devices are null sinks."""
import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from calls import PATIENCE, RATE

SINKS = ["alice_microphone", "alice_speaker", "bob_microphone", "bob_speaker"]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.05)


class Server(contextlib.ExitStack):
    """Use it in `with`. A person's microphone is the monitor of a sink."""

    def __init__(self):
        super().__init__()
        # A socket's path must be short, which pytest's folders are not.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.settings = {"XDG_RUNTIME_DIR": str(self.folder),
                         "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                         "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
        self.daemons = []

    @property
    def env(self):
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.settings}

    def spawn(self, *words):
        process = subprocess.Popen(list(map(str, words)), env=self.env, stdin=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def output(self, *words):
        return subprocess.run(words, env=self.env, capture_output=True, text=True,
                              timeout=PATIENCE).stdout

    def kill(self):
        for daemon in self.daemons:
            daemon.kill()
            daemon.wait()

    def seat(self, person):
        """Makes the person's sinks their default ALSA device."""
        name, config = person.home.name, person.home / "alsa.conf"
        config.write_text("pcm.default { type asym\n"
                          f"  capture.pcm {{ {self.source(name + '_microphone')} }}\n"
                          f"  playback.pcm {{ {self.sink(name + '_speaker')} }} }}\n")
        person.env.update(self.settings, ALSA_CONFIG_PATH=str(config))


class PulseAudio(Server):
    def start(self):
        socket = self.folder / "socket"
        self.settings["PULSE_SERVER"] = f"unix:{socket}"
        modules = [f"module-null-sink sink_name={sink} rate={RATE} norewinds=1" for sink in SINKS]
        modules += [f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
        self.daemons = [self.spawn(
            "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no",
            "--disable-shm", "--log-level=error", *(f"--load={module}" for module in modules))]
        wait_for(lambda: SINKS[-1] in self.output("pactl", "list", "short", "sinks"), "PulseAudio")
        return self

    def source(self, sink):
        return f'type pulse device "{sink}.monitor"'

    def sink(self, sink):
        return f'type pulse device "{sink}"'

    def play(self, path, sink):
        return self.spawn("paplay", f"--device={sink}", path)

    def record(self, sink, path):
        """As 16-bit mono samples with no header."""
        return self.spawn("parec", f"--device={sink}.monitor", "--channels=1", f"--rate={RATE}",
                          "--format=s16le", "--latency-msec=50", "--raw", path)
