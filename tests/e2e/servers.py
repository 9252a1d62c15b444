"""A running svoice server, a bare MQTT 5 client, and an operator who watches or meddles."""
import contextlib
import select
import shutil
import socket
import ssl
import struct
import threading

from calls import PATIENCE, End

CONNECT, CONNACK, PUBLISH, PUBACK, SUBSCRIBE, SUBACK, PINGREQ = 1, 2, 3, 4, 8, 9, 12
NOT_AUTHORISED = 0x87

HAS_MOSQUITTO = bool(shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto"))


def serve(person, at="127.0.0.1:0", *words, **options):
    """A server that is ready, with its `name` for --server, and its `address`."""
    end = End(person, "server", at, *words, **options)
    end.name = end.expect("serving")["server"]
    host, _, port = end.name.split("/")[0].partition(":")
    end.address = host, int(port or 8883)
    return end


def pair(maker, joiner, *words, prefixes=((), ()), joiner_words=()):
    """Each saves the other under the name of their home folder."""
    with End(maker, "pair", joiner.home.name, *words, prefix=prefixes[0]) as making, \
         End(joiner, "pair", maker.home.name, making.expect("pairing")["code"], *joiner_words,
             prefix=prefixes[1]) as joining:
        return making.finish(), joining.finish()


def variable(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + variable(number >> 7)


def string(text):
    return struct.pack(">H", len(text)) + text.encode()


def packet(kind, body, flags=0):
    return bytes([kind << 4 | flags]) + variable(len(body)) + body


def publication(topic, payload):
    return packet(PUBLISH, string(topic) + b"\0" + payload)


def read_bytes(connection, count):
    taken = b""
    while len(taken) < count:
        if not (more := connection.recv(count - len(taken))):
            raise ConnectionResetError
        taken += more
    return taken


def read_packet(connection):
    """Its kind, flags and body."""
    first, length, shift, digit = read_bytes(connection, 1)[0], 0, 0, 128
    while digit >= 128:
        digit = read_bytes(connection, 1)[0]
        length |= (digit & 127) << shift
        shift += 7
    return first >> 4, first & 15, read_bytes(connection, length)


def split_publication(flags, body):
    """The topic and the payload."""
    end = 2 + int.from_bytes(body[:2], "big")
    rest = body[end + (2 if flags & 6 else 0):]
    return body[2:end].decode(), rest[1 + rest[0]:]


UNCHECKED = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
UNCHECKED.check_hostname, UNCHECKED.verify_mode = False, ssl.CERT_NONE


def connect_tls(address):
    connection = socket.create_connection(address, PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return UNCHECKED.wrap_socket(connection)


class Client(contextlib.AbstractContextManager):
    def __init__(self, address):
        self.socket = connect_tls(address)
        self.socket.sendall(packet(CONNECT, string("MQTT") + b"\5\2\0\x3c\0" + string("")))
        assert read_packet(self.socket)[0] == CONNACK

    def __exit__(self, *_):
        self.socket.close()

    def subscribe(self, topic):
        """The server's reason code."""
        self.socket.sendall(packet(SUBSCRIBE, b"\0\1\0" + string(topic) + b"\0", flags=2))
        return read_packet(self.socket)[2][-1]

    def publish(self, topic, payload, retain_seconds=0):
        """The server's reason code, or None if it hangs up."""
        expiry = b"\5\2" + struct.pack(">I", retain_seconds) if retain_seconds else b"\0"
        with contextlib.suppress(OSError):
            self.socket.sendall(packet(PUBLISH, string(topic) + b"\0\1" + expiry + payload,
                                       flags=3 if retain_seconds else 2))
            reply = read_packet(self.socket)
            if reply[0] == PUBACK:
                return (reply[2] + b"\0")[2]
        return None

    def receive(self):
        return split_publication(*read_packet(self.socket)[1:])


class Operator(contextlib.AbstractContextManager):
    """Stands before a server, with its certificate, and so sees and controls all that it does.

    `meddle(topic, payload)` gives the bytes to deliver in place of each message.
    """

    def __init__(self, person, server, address=("127.0.0.1", 0), place=contextlib.nullcontext):
        self.seen, self.meddle = [], publication
        self._server, self._place = server.address, place
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(person.config / "server/certificate.pem")
        with place():
            self._listener = socket.create_server(address)
        host, port = self._listener.getsockname()
        self.name = f"{host}:{port}/{server.name.split('/')[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1],
                                 daemon=True).start()

    def _serve(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(OSError), self._place(), \
             self._tls.wrap_socket(connection, server_side=True) as client, \
             connect_tls(self._server) as server:
            # The client goes first, or select() would take session tickets for a packet.
            self.seen.append(hello := read_packet(client))
            server.sendall(packet(hello[0], hello[2]))
            while True:
                ready = ([end for end in (client, server) if end.pending()]
                         or select.select([client, server], [], [])[0])
                kind, flags, body = taken = read_packet(ready[0])
                if ready[0] is client:
                    self.seen.append(taken)
                    server.sendall(packet(kind, body, flags))
                elif kind == PUBLISH:
                    client.sendall(self.meddle(*split_publication(flags, body)))
                else:
                    client.sendall(packet(kind, body, flags))
