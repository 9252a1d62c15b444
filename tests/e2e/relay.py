"""A link on loopback between a caller and a listener, which a test can watch and meddle with."""
import select
import socket
import threading
import time


def bound_socket(host="127.0.0.1"):
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind((host, 0))
    return udp


class Relay:
    """`outward` and `homeward` turn each of the caller's and the listener's datagrams into a list
    of those to deliver. `sent` has the time and the bytes of each of the caller's."""

    def __init__(self, port):
        self.front, self.back = bound_socket(), bound_socket()
        self.address = f"127.0.0.1:{self.front.getsockname()[1]}"
        self.listener = ("127.0.0.1", port)
        self.outward = self.homeward = lambda datagram: [datagram]
        self.sent = []
        self._is_open = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._is_open = False
        self._thread.join()

    def move(self):
        """The caller now seems to be somewhere else."""
        self.back = bound_socket("127.0.0.2")

    def _run(self):
        caller = None
        while self._is_open:
            for ready in select.select([self.front, self.back], [], [], 0.02)[0]:
                datagram, source = ready.recvfrom(2048)
                if ready is self.front:
                    caller = source
                    self.sent.append((time.monotonic(), datagram))
                    for each in self.outward(datagram):
                        self.back.sendto(each, self.listener)
                else:
                    for each in self.homeward(datagram):
                        self.front.sendto(each, caller)
