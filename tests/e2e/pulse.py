"""A private PulseAudio server whose only devices are null sinks."""
import contextlib
import os
import subprocess
import tempfile
import time
from pathlib import Path

from calls import PATIENCE, RATE

SINKS = ["alice_microphone", "alice_speaker", "bob_microphone", "bob_speaker"]


class PulseAudio(contextlib.ExitStack):
    """Use it in `with`. A person's microphone is the monitor of a sink."""

    def __init__(self):
        super().__init__()
        # A socket's path must be short, which pytest's folders are not.
        folder = self.enter_context(tempfile.TemporaryDirectory())
        self.socket = Path(folder) / "socket"
        self.env = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder,
                    "PULSE_SERVER": f"unix:{self.socket}", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}

    def spawn(self, *words, **options):
        process = subprocess.Popen(list(map(str, words)), env=self.env, stdin=subprocess.DEVNULL,
                                   **options)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def start(self):
        modules = [f"module-null-sink sink_name={sink} rate={RATE} norewinds=1" for sink in SINKS]
        modules += [f"module-native-protocol-unix socket={self.socket} auth-anonymous=1"]
        self.daemon = self.spawn(
            "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no",
            "--disable-shm", "--log-level=error", *(f"--load={module}" for module in modules))
        deadline = time.monotonic() + PATIENCE
        while subprocess.run(["pactl", "info"], env=self.env, capture_output=True).returncode:
            assert self.daemon.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)

    def kill(self):
        self.daemon.kill()
        self.daemon.wait()
        self.socket.unlink()

    def seat(self, person):
        """Makes the person's sinks their default ALSA device."""
        name, config = person.home.name, person.home / "alsa.conf"
        config.write_text("pcm.default.type pulse\n")
        person.env.update(ALSA_CONFIG_PATH=str(config), PULSE_SERVER=self.env["PULSE_SERVER"],
                          PULSE_SOURCE=f"{name}_microphone.monitor", PULSE_SINK=f"{name}_speaker")

    def play(self, path, sink):
        return self.spawn("paplay", f"--device={sink}", "--latency-msec=200", path)

    def record(self, sink, path):
        """As 16-bit mono samples with no header, until the process is terminated."""
        return self.spawn("parec", f"--device={sink}.monitor", "--channels=1", f"--rate={RATE}",
                          "--format=s16le", "--latency-msec=50", "--raw", path)
