"""A program on a pseudo-terminal."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time

from calls import PATIENCE


class Terminal:
    def __init__(self, person, *command, columns=80, **environment):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
        self.screen, self._seen = "", 0
        self.process = subprocess.Popen(
            command, cwd=person.home, env={**person.env, "TERM": "xterm", "NO_COLOR": "",
                                           **environment},
            stdin=self.slave, stdout=self.slave, stderr=self.slave, start_new_session=True,
            preexec_fn=self._take_control)

    @staticmethod
    def _take_control():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP:
            signal.signal(number, signal.SIG_DFL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.compile(pattern).search(self.screen, self._seen)):
            assert time.monotonic() < deadline, self.screen[-2000:]
            if select.select([self.master], [], [], 1)[0]:
                self.screen += os.read(self.master, 65536).decode(errors="replace")
        self._seen = found.end()
        return found

    def press(self, keys):
        os.write(self.master, keys.encode())

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)
