"""svoice server, with the real Mosquitto, as its operator and as other clients see it."""
import contextlib
import os
import signal
import socket
import ssl
import subprocess
import time

import pytest

from calls import PATIENCE, call, introduce, listen
from servers import (CONNACK, HAS_MOSQUITTO, NOT_AUTHORISED, PINGREQ, PUBLISH, SUBACK, SUBSCRIBE,
                     Client, Operator, packet, publication, read_packet, serve, split_publication,
                     string)

pytestmark = pytest.mark.skipif(not HAS_MOSQUITTO, reason="mosquitto is not installed")

TOPIC = "sv/" + "5a" * 16


def test_a_client_can_use_single_topics_and_nothing_else(carol):
    with serve(carol) as server, Client(server.address) as one, Client(server.address) as other:
        for pattern in "#", "+/+", "sv/#", "sv/+", "sv/a/#", "$SYS/#", "$share/g/sv/+", "x", "+/a":
            assert one.subscribe(pattern) == NOT_AUTHORISED, pattern
        for topic in "x", "sv/a/b", "$CONTROL/dynamic-security/v1":
            assert other.publish(topic, b"{}") == NOT_AUTHORISED, topic
        assert one.subscribe(TOPIC) == 0
        assert other.publish(TOPIC, bytes(65 * 1024)) == 0
        assert one.receive() == (TOPIC, bytes(65 * 1024))
        assert other.publish(TOPIC, bytes(66 * 1024)) is None
    assert TOPIC not in server.log and server.log.count("127.0.0.1") == 1
    assert (carol.config / "server").stat().st_mode & 0o077 == 0


def test_the_pin_and_waiting_messages_survive_a_restart(carol):
    with serve(carol) as server, Client(server.address) as client:
        client.publish(TOPIC, b"kept", retain_seconds=600)
    with serve(carol, "127.0.0.1:%d" % server.address[1]) as again, Client(again.address) as client:
        assert again.name == server.name
        client.subscribe(TOPIC)
        assert client.receive() == (TOPIC, b"kept")


def test_expired_messages_are_swept_away(carol):
    def saved():
        """Mosquitto writes what it holds in memory on SIGUSR1."""
        store.unlink(missing_ok=True)
        while not store.exists():
            os.kill(mosquitto, signal.SIGUSR1)  # it forgets one that comes just after a save
            time.sleep(0.02)
        return store.read_bytes()

    store = carol.config / "server/messages.db"
    with serve(carol) as server, Client(server.address) as client:
        mosquitto = int(subprocess.check_output(["pgrep", "-P", str(server.process.pid)]))
        client.publish(TOPIC, b"short-lived", retain_seconds=1)
        client.publish(TOPIC + "0", b"long-lived", retain_seconds=600)
        time.sleep(2)  # it counts whole seconds
        assert b"short-lived" in saved()
        server.process.send_signal(signal.SIGHUP)
        assert any(b"short-lived" not in saved() for _ in range(200))
        assert b"long-lived" in saved()
        assert client.subscribe("sv/+") == NOT_AUTHORISED


def test_a_certificate_that_is_trusted_needs_no_pin(carol):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-keyout", "key",
                    "-out", "my chain"], cwd=carol.home, check=True, capture_output=True)
    words = "--certificate", "my chain", "--certificate-key", "key"
    with serve(carol, "localhost:0", *words) as server:
        assert "/" in server.name
    carol.env["SSL_CERT_FILE"] = str(carol.home / "my chain")
    with serve(carol, "localhost:0", *words) as server:
        assert "/" not in server.name
    with serve(carol, "127.0.0.1:0", *words) as server:
        assert "/" in server.name
    assert "not a certificate and its key" in carol.run("server", "localhost:0", *words[:2],
                                                        status=1).stderr


def test_what_keeps_it_from_serving_is_named(carol):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = carol.run("server", "127.0.0.1:%d" % taken.getsockname()[1], status=4)
    assert "in use" in refusal.stderr
    with serve(carol) as server:
        assert "another svoice server" in carol.run("server", "127.0.0.1:0", status=1).stderr
        os.kill(int(subprocess.check_output(["pgrep", "-P", str(server.process.pid)])),
                signal.SIGKILL)
        assert "Mosquitto has stopped" in server.finish(1).log


def test_the_operator_cannot_call_a_listener(alice, bob, carol):
    with serve(carol) as server, Operator(carol, server) as operator, \
         Client(server.address) as client, socket.socket(type=socket.SOCK_DGRAM) as udp:
        introduce(alice, "bob", bob, "--server", operator.name)
        introduce(bob, "alice", alice, "--server", operator.name)
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(PATIENCE)
        with call(carol, "127.0.0.1:%d" % udp.getsockname()[1]):
            opening = []  # a HELLO of first contact, which has 8 units
            while sum(hello[8] & 15 for hello in opening) < 8:
                if (hello := udp.recv(2048)).startswith(b"\xf8"):
                    opening.append(hello)
        with listen(bob, "--auto-answer", "anyone", "--no-save") as listener:
            assert listener.expect("server")["connected"]
            topic = next(body[5:-1].decode() for kind, _, body in operator.seen
                         if kind == SUBSCRIBE)
            for datagram in opening:
                assert client.publish(topic, datagram) == 0
                assert client.publish(topic, datagram + bytes(8)) == 0
            call(alice, "bob", "--duration", "0.1").finish()
    sent = [split_publication(flags, body)[1] for kind, flags, body in operator.seen
            if kind == PUBLISH]
    answered = {reply[1:4] for reply in sent if reply.startswith(b"\xf9")}
    assert answered and not answered & {hello[5:8] for hello in opening}


@pytest.fixture
def subscribed(alice, bob, carol):
    """A listener, and the server's end of its connection, behind which there is no Mosquitto."""
    with serve(carol) as server:
        pin = server.name.split("/")[1]
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(carol.config / "server/certificate.pem")
    with socket.create_server(("127.0.0.1", 0)) as port:
        port.settimeout(PATIENCE)
        introduce(bob, "alice", alice, "--server", f"127.0.0.1:{port.getsockname()[1]}/{pin}")
        with listen(bob, "--no-save") as listener, \
             tls.wrap_socket(port.accept()[0], server_side=True) as connection:
            read_packet(connection)
            connection.sendall(packet(CONNACK, bytes(3)))
            connection.sendall(packet(SUBACK, read_packet(connection)[2][:2] + bytes(2)))
            assert listener.expect("server")["connected"]
            yield listener, connection


def test_a_server_cannot_have_a_listener_hoard_messages(subscribed):
    listener, connection = subscribed
    connection.sendall(packet(PUBLISH, string(TOPIC) + b"\0\1\0held at QoS 2", flags=4))
    assert "not asked for" in listener.expect("server")["message"]


def test_a_server_cannot_have_a_listener_hoard_replies(subscribed):
    _, connection = subscribed
    requests, sent = packet(PINGREQ, b"") * 100 + publication(TOPIC, bytes(1000)), 0
    connection.settimeout(0.3)  # a slow listener only ends the test sooner
    with contextlib.suppress(socket.timeout):
        while sent < 64 << 20:
            sent += connection.send(requests)
    assert sent < 64 << 20, "it went on reading, far past what the sockets hold"
