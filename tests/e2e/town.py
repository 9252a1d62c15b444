"""Alice at home "a" and Bob at home "b", who have paired at a svoice server between them."""
import collections
import contextlib
import fcntl
import multiprocessing
import os
import random
import select
import struct
import subprocess
import time

from calls import PATIENCE, End, await_that, call, without_devices
from homes import SERVER, Homes
from people import Person
from servers import pair, serve

LEG_SECONDS = 0.020
TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


class DistantHomes(Homes):
    """Each router is 20 ms from the server, by a cable that loses `loss.value` of its frames.

    It is made of TAP devices, since not every kernel has netem.
    """

    def __init__(self, folder):
        super().__init__(folder, has_coturn=False)
        self.loss = multiprocessing.Value("d", 0.0, lock=False)
        self._other_end = {}
        self._cables = multiprocessing.get_context("fork").Process(target=self._carry, daemon=True)

    def __enter__(self):
        super().__enter__()
        self._cables.start()
        return self

    def __exit__(self, *failure):
        if self._cables.is_alive():
            self._cables.kill()
        super().__exit__(*failure)

    def _tap(self, namespace, name):
        with self.entered(namespace):
            device = os.open("/dev/net/tun", os.O_RDWR)
            fcntl.ioctl(device, TUNSETIFF,
                        struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADER))
        return device

    def lay_cable(self, home):
        near, far = self._tap(f"router-{home}", "wan"), self._tap("internet", f"to-{home}")
        self._other_end |= {near: far, far: near}

    def _carry(self):
        with contextlib.suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
        dice, held = random.Random(1), collections.deque()
        while True:
            wait = max(held[0][0] - time.monotonic(), 0) if held else None
            for end in select.select(list(self._other_end), [], [], wait)[0]:
                frame = os.read(end, 2048)
                if dice.random() >= self.loss.value:
                    held.append((time.monotonic() + LEG_SECONDS, self._other_end[end], frame))
            while held and held[0][0] <= time.monotonic():
                with contextlib.suppress(OSError):
                    os.write(*held.popleft()[1:])


class Town(contextlib.AbstractContextManager):
    def __init__(self, homes, folder):
        self.homes = homes
        self.alice, self.bob, self.operator = (Person(folder / name)
                                               for name in ("alice", "bob", "operator"))
        self.start_server()
        self.pair(self.server.name)

    def __exit__(self, *failure):
        self.server.__exit__(*failure)

    def _has_stun(self):
        return f"{SERVER}:3478" in subprocess.check_output(
            [*self.homes.inside("internet"), "ss", "-Huln"], text=True)

    def start_server(self):
        self.server = serve(self.operator, SERVER, prefix=self.homes.inside("internet"))
        while not self._has_stun():
            assert "coturn" not in self.server.log
            time.sleep(0.02)

    def kill_server(self):
        """Its programs end a little later, and until then hold the folder's lock and the ports."""
        self.server.process.kill()
        self.server.process.wait()
        subprocess.run(["flock", self.operator.config / "server", "true"], check=True,
                       timeout=PATIENCE)
        await_that(lambda: not self._has_stun())

    def pair(self, server, **options):
        pair(self.bob, self.alice, "--server", server,
             prefixes=(self.homes.inside("b"), self.homes.inside("a")), **options)

    @contextlib.contextmanager
    def listening(self, *words):
        with End(self.bob, "listen", "--auto-answer", "alice", *without_devices(words),
                 prefix=self.homes.inside("b")) as listener:
            assert listener.expect("server")["connected"]
            yield listener

    def call(self, *words):
        return call(self.alice, "bob", *words, prefix=self.homes.inside("a"))

    def change_network(self, change, listener):
        """Alice's home has to `move` or `rebind`. Returns when Bob sends to it directly again."""
        getattr(self.homes, change)("a")
        outside = self.homes.outside["a"].split("/")[0] + ":"
        deadline = time.monotonic() + PATIENCE
        while not any(str(event.get("address")).startswith(outside) for event in listener.events):
            assert time.monotonic() < deadline, listener.log
            time.sleep(0.02)


def await_path(name, *ends):
    for end in ends:
        while end.expect("path")["path"] != name:
            pass
