"""Version 2 of docs/protocol.md for the second peer, with OpenSSL's ML-KEM. It does not pair."""
import hashlib
import hmac
import io
import os
import struct

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

import openssl_mlkem as mlkem
from second_peer import (CIPHERTEXT, COMMITMENT, DH, FORMAT, FRAME_KEY, ID, MUSIC, OPENING,
                         OPUS_32K, PADDING, PUBLIC_KEY, RANDOM, REASON, RESPONSE, SAVED_KEY, SUITE,
                         SUITES, VERSIONS, Peer, commit, hkdf, ntru, pack, pieces, unpack)

SAVED, CONFIRM, COOKIE, CONTROL, VOICE, FIRST_CONTACT, REPLY = (0xf1, 0xf3, 0xf4, 0xf6, 0xf7, 0xf8,
                                                                0xf9)
ACK, END, POLL, SEGMENT, PROBE, PROOF = range(6)
MESSAGES = {"RINGING": 2, "FRAME_KEY": 3, "ANSWER": 4, "ACCEPTED": 5, "CHALLENGE": 6, "RESPONSE": 7,
            "PUBLIC_KEY": 8, "UNKNOWN": 29}
CALL_X25519, CALL_MLKEM = 1, 5
NAMES = {SAVED: b"svoice_saved", FIRST_CONTACT: b"Noise_XXhfs"}
HELLO_TOKENS = {SAVED: "e skem es e1 s ss", FIRST_CONTACT: "e e1"}
REPLY_TOKENS = {SAVED: "e ee ekem1 se", FIRST_CONTACT: "e ee ekem1 s es"}
CONFIRM_TOKENS = {SAVED: "", FIRST_CONTACT: "s se"}
UNITS, WINDOW, TAG_BYTES = 8, 8, 16
# Parts as (first unit, count): out of order, and as svoice never cuts them.
ODD_CUT = ((5, 3), (0, 2), (1, 1), (2, 3))


class Ended(Exception):
    """The peer sent END. The argument is its reason."""


def key_hash(key_list, label=b"svoice 2 key hash"):
    keys = unpack(key_list)
    return hashlib.sha256(label + pack({kind: keys[kind] for kind in (1, 2, 3, 5, 6, 7)})).digest()


def mac(key, data):
    return hmac.digest(key, data, "sha256")[:16]


def cut(header, message, key, runs):
    units = pieces(message, len(message) // UNITS)
    parts = [header + bytes([first << 4 | count]) + b"".join(units[first:first + count])
             for first, count in runs]
    return [part + mac(key, part) for part in parts]


def units_of(datagram, header_bytes, key):
    """By number, from a datagram without its cookie."""
    assert datagram[-16:] == mac(key, datagram[:-16])
    first, count = divmod(datagram[header_bytes], 16)
    body = datagram[header_bytes + 1:-16]
    return dict(enumerate(pieces(body, len(body) // count), first))


class PeerV2(Peer):
    """Its inherited methods speak version 1. `pin` is the key list that it has saved, if any."""

    def __init__(self, pin=None):
        super().__init__()
        self.call_kem = mlkem.KeyPair()
        signing = ed25519.Ed25519PrivateKey.generate().public_key().public_bytes(
            serialization.Encoding.Raw, serialization.PublicFormat.Raw)
        file_x25519 = DH.generate_keypair().public.data
        self.key_list += pack({2: file_x25519, 3: ntru("keygen")[:930], 5: self.call_kem.public,
                               6: self.call_kem.public + file_x25519, 7: signing})
        self.pin = pin
        self.sent = self.acknowledged = self.held_by_peer = self.seen = self.expected = 0
        self.segments, self.stream, self.messages = {}, b"", []

    # Noise

    def start(self, kind, caller_id, is_caller):
        self.kind, self.is_caller = kind, is_caller
        self.preamble = bytes([kind]) + b"svc\2" + caller_id
        self.start_noise(self.preamble, NAMES[kind] + b"_25519+MLKEM768_AESGCM_SHA256")
        call_keys = b""
        if kind == SAVED:
            listener = unpack(self.pin if is_caller else self.key_list)
            self.noise.mix_hash(listener[CALL_X25519])
            self.peer_static = listener[CALL_X25519] if is_caller else None
            call_keys = listener[CALL_X25519] + listener[CALL_MLKEM]
        self.hello_key = hashlib.sha256(b"svoice 2 hello" + call_keys).digest()

    def derive_reply_key(self):
        h, ck = self.noise.get_handshake_hash(), self.noise._ck
        self.reply_key = hkdf(h, ck, b"svoice 2 reply", 32)

    def agree(self, token):
        ours, theirs = token if self.is_caller else reversed(token)
        self.mix_dh(self.static if ours == "s" else self.ephemeral,
                    self.peer_static if theirs == "s" else self.peer_ephemeral)

    def write_token(self, token):
        if token == "e":
            self.noise.mix_hash(self.ephemeral.public.data)
            return self.ephemeral.public.data
        if token == "s":
            return self.noise.encrypt_and_hash(self.static.public.data)
        if token == "e1":
            self.ephemeral_kem = mlkem.KeyPair()
            return self.noise.encrypt_and_hash(self.ephemeral_kem.public)
        if token in ("ekem1", "skem"):
            public = self.peer_kem if token == "ekem1" else unpack(self.pin)[CALL_MLKEM]
            if token == "skem":
                self.noise.mix_hash(public)
            ciphertext, secret = mlkem.encapsulate(public)
            sealed = self.noise.encrypt_and_hash(ciphertext)
            self.noise.mix_key(secret)
            return sealed
        self.agree(token)
        return b""

    def read_token(self, token, message):
        def take(length):
            tag_bytes = TAG_BYTES if self.noise.cipherstate_has_key() else 0
            return self.noise.decrypt_and_hash(message.read(length + tag_bytes))

        if token == "e":
            self.peer_ephemeral = message.read(32)
            self.noise.mix_hash(self.peer_ephemeral)
        elif token == "s":
            self.peer_static = take(32)
        elif token == "e1":
            self.peer_kem = take(mlkem.PUBLIC_BYTES)
        elif token == "ekem1":
            self.noise.mix_key(self.ephemeral_kem.decapsulate(take(mlkem.CIPHERTEXT_BYTES)))
        elif token == "skem":
            self.noise.mix_hash(unpack(self.key_list)[CALL_MLKEM])
            self.noise.mix_key(self.call_kem.decapsulate(take(mlkem.CIPHERTEXT_BYTES)))
        else:
            self.agree(token)

    def write(self, tokens, fields, least=0):
        message = b"".join(self.write_token(token) for token in tokens.split())
        tag_bytes = TAG_BYTES if self.noise.cipherstate_has_key() else 0
        length = len(message + pack({**fields, PADDING: b""})) + tag_bytes
        spare = max(least - length, -length % UNITS)
        return message + self.noise.encrypt_and_hash(pack({PADDING: bytes(spare), **fields}))

    def read(self, tokens, data):
        message = io.BytesIO(data)
        for token in tokens.split():
            self.read_token(token, message)
        if tokens == REPLY_TOKENS[SAVED]:
            if len(data) - message.tell() > mlkem.CIPHERTEXT_BYTES:
                self.read_token("skem", message)
        return unpack(self.noise.decrypt_and_hash(message.read()))

    # The caller's handshake

    def send_hello(self, port, kind):
        self.remote = ("127.0.0.1", port)
        self.start(kind, self.id, is_caller=True)
        self.hello = self.write(HELLO_TOKENS[kind], {VERSIONS: b"\2\1"}, least=1280)
        self.derive_reply_key()
        self.send_hello_parts(ODD_CUT)

    def send_hello_parts(self, runs):
        for part in cut(self.preamble, self.hello, self.hello_key, runs):
            self.send(part + bytes(8))

    def receive_reply_part(self):
        return units_of(self.receive(REPLY), 4, self.reply_key)

    def receive_reply(self):
        units = {}
        while len(units) < UNITS:
            units.update(self.receive_reply_part())
        self.reply_message = b"".join(units[n] for n in range(UNITS))
        assert len(self.reply_message) < len(self.hello)

    def read_reply(self):
        greeting = self.read(REPLY_TOKENS[self.kind], self.reply_message)
        assert 2 in greeting[VERSIONS]
        self.peer_id, self.commitment = greeting[ID], greeting[COMMITMENT]

    def saved_key_field(self):
        return {SAVED_KEY: key_hash(self.pin)} if self.pin else {}

    def send_confirm(self, suite="aes-256-gcm"):
        self.suite = suite
        self.send(bytes([CONFIRM]) + self.peer_id + self.write(CONFIRM_TOKENS[self.kind], {
            SUITE: bytes([SUITES.index(suite)]), FORMAT: OPUS_32K, RANDOM: os.urandom(32),
            0x55: b"from a later release", **self.saved_key_field()}))
        self.split(is_caller=True)

    def dial(self, port, kind, suite="aes-256-gcm"):
        self.send_hello(port, kind)
        self.receive_reply()
        self.read_reply()
        self.send_confirm(suite)

    # The listener's handshake

    def receive_hello_part(self, kind):
        while (datagram := self.receive(kind))[4] != 2:
            pass
        return datagram

    def receive_hello(self, kind, cookie=bytes(16)):
        """Given a cookie, it is a listener under load, and takes only parts that bring it."""
        datagram = self.receive_hello_part(kind)
        self.peer_id = datagram[5:8]
        self.start(kind, self.peer_id, is_caller=False)
        if any(cookie):
            self.send(bytes([COOKIE]) + self.peer_id + cookie)
        units = {}
        while True:
            if datagram[-8:] == cookie[:8]:
                units.update(units_of(datagram[:-8], 8, self.hello_key))
            if len(units) == UNITS:
                break
            datagram = self.receive_hello_part(kind)
        self.hello = b"".join(units[n] for n in range(UNITS))

    def send_reply(self):
        assert 2 in self.read(HELLO_TOKENS[self.kind], self.hello)[VERSIONS]
        self.derive_reply_key()
        self.opening = os.urandom(32)
        tokens = REPLY_TOKENS[self.kind] + (" skem" if self.kind == SAVED and self.pin else "")
        message = self.write(tokens, {COMMITMENT: commit(self.opening), ID: self.id,
                                      VERSIONS: b"\2\1"})
        for part in cut(bytes([REPLY]) + self.peer_id, message, self.reply_key, ODD_CUT):
            self.send(part)

    def receive_confirm(self):
        datagram = self.receive(CONFIRM)
        assert len(datagram) == 192
        self.proposal = self.read(CONFIRM_TOKENS[self.kind], datagram[4:])
        assert len(self.proposal[RANDOM]) == 32
        self.suite = SUITES[self.proposal[SUITE][0]]
        self.split(is_caller=False)

    # The stream

    def send_packet(self, kind, rest=b""):
        held = sum(1 << number - self.expected for number in self.segments)
        self.send(self.seal_control(struct.pack(">BIIB", kind, self.seen, self.expected, held)
                                    + rest))

    def take_packet(self):
        """Handles one control packet, and gives its plaintext."""
        datagram = self.receive(CONTROL)
        plain = self.open_control(datagram)
        if plain[0] == END:
            raise Ended(unpack(plain[2:])[REASON][0])
        if plain[0] in (ACK, POLL, SEGMENT):
            self.seen = max(self.seen, int.from_bytes(datagram[4:8], "big") + 1)
            seen, self.acknowledged, self.held_by_peer = struct.unpack_from(">IIB", plain, 1)
            assert seen <= self.counter and self.acknowledged <= self.sent
        if plain[0] == SEGMENT:
            self.take_segment(int.from_bytes(plain[10:14], "big"), plain[14:])
        if plain[0] in (POLL, SEGMENT):
            self.send_packet(ACK)
        return plain

    def take_segment(self, number, data):
        assert number < self.expected + WINDOW and 1 <= len(data) <= 640
        if number >= self.expected:
            assert self.segments.setdefault(number, data) == data
        while self.expected in self.segments:
            self.stream += self.segments.pop(self.expected)
            self.expected += 1
        while len(self.stream) >= (end := 3 + int.from_bytes(self.stream[1:3], "big")):
            self.messages.append((self.stream[0], self.stream[3:end]))
            self.stream = self.stream[end:]

    def send_message(self, name, fields):
        """Sends each window of segments last first, and waits until it is acknowledged."""
        for window in pieces(pieces(pack({MESSAGES[name]: pack(fields)}), 333), WINDOW):
            numbered = list(enumerate(window, self.sent))
            self.sent += len(window)
            for number, data in reversed(numbered):
                self.send_packet(SEGMENT, struct.pack(">I", number) + data)
            while self.acknowledged < self.sent:
                self.take_packet()

    def receive_message(self, name):
        while not self.messages:
            self.take_packet()
        kind, value = self.messages.pop(0)
        assert kind == MESSAGES[name]
        return unpack(value)

    # From the handshake to the voice

    def response_to(self, secret):
        return {RESPONSE: hkdf(self.hash, secret, b"svoice 2 response", 32)}

    def respond(self):
        secret = self.call_kem.decapsulate(self.receive_message("CHALLENGE")[CIPHERTEXT])
        self.send_message("RESPONSE", self.response_to(secret))

    def challenge(self):
        ciphertext, secret = mlkem.encapsulate(unpack(self.pin)[CALL_MLKEM])
        self.send_message("CHALLENGE", {CIPHERTEXT: ciphertext})
        assert self.receive_message("RESPONSE") == self.response_to(secret)

    def await_answer(self):
        self.receive_message("ACCEPTED")
        self.receive_message("RINGING")
        answer = self.receive_message("ANSWER")
        assert commit(answer[OPENING]) == self.commitment
        assert (answer[FORMAT], SUITES[answer[SUITE][0]]) == (OPUS_32K, self.suite)
        assert answer[MUSIC] == b"\0"
        self.derive_words(answer[OPENING])
        self.exchange_keys(answer)

    def ring(self):
        self.send_message("ACCEPTED", {})
        self.send_message("UNKNOWN", {})
        self.send_message("RINGING", {})

    def send_answer(self):
        self.send_message("ANSWER", {OPENING: self.opening, FORMAT: self.proposal[FORMAT],
                                     SUITE: self.proposal[SUITE], MUSIC: b"\0",
                                     **self.saved_key_field()})
        self.derive_words(self.opening)
        self.exchange_keys(self.proposal)

    def exchange_keys(self, peer_fields):
        is_per_frame = SUITES.index(self.suite) >= 5
        self.peer_saved_key = peer_fields.get(SAVED_KEY)
        is_known = self.peer_saved_key == key_hash(self.key_list)
        self.send_message("PUBLIC_KEY", {} if is_known else {PUBLIC_KEY: self.key_list})
        if is_per_frame:
            self.send_message("FRAME_KEY", self.make_frame_key())
        shown = self.receive_message("PUBLIC_KEY")
        assert (PUBLIC_KEY in shown) != bool(self.pin)
        self.peer_key_list = self.pin or shown[PUBLIC_KEY]
        assert unpack(self.peer_key_list)[CALL_X25519] == self.peer_static
        if is_per_frame:
            self.out.frame_key = self.receive_message("FRAME_KEY")[FRAME_KEY]
