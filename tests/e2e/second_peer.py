"""A second implementation of docs/protocol.md, on dissononce. It borrows only svoice's NTRU.

This is version 1 and what both versions share; second_peer_v2.py has the rest. It is meant for
loopback: it skips repeats but sends nothing twice.
"""
import base64
import hashlib
import hmac
import os
import socket
import struct
import subprocess
from pathlib import Path

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF, HKDFExpand
from dissononce.cipher.aesgcm import AESGCMCipher
from dissononce.dh.x25519.public import PublicKey
from dissononce.dh.x25519.x25519 import X25519DH
from dissononce.hash.sha256 import SHA256Hash
from dissononce.processing.impl.cipherstate import CipherState
from dissononce.processing.impl.symmetricstate import SymmetricState

from plain_ciphers import speedy_7

MANUAL = Path(os.environ["SVOICE_SOURCE"], "docs", "protocol.md")
WORDS = MANUAL.read_text().split("```")[-2].split()

(PADDING, VERSIONS, ID, COMMITMENT, RANDOM, PUBLIC_KEY, FORMAT, SUITE, MIRROR, OPENING, FRAME_KEY,
 REASON, MUSIC_FORMAT, MUSIC, GROUP, SAVED_KEY, CIPHERTEXT, RESPONSE) = range(18)
ACK, END, RINGING, KEYS, ANSWER = range(5)
SUITES = [None, "aes-256-gcm", "aes-128-cbc", "aes-128-ctr", "speedy-7-192", "ntru", "rsa-2048",
          "rsa-1024"]
OPUS_32K = struct.pack(">BHHB", 1, 22500, 90, 1)
CONTENTS_BYTES = 2 + 90
OAEP = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), None)
DH = X25519DH()


def ntru(operation, data=b""):
    tool = Path(os.environ["SVOICE_BUILD"], "tests", "ntru_tool")
    return subprocess.run([tool, operation], input=data, stdout=subprocess.PIPE, check=True).stdout


def hkdf(salt, secret, info, length):
    return HKDF(hashes.SHA256(), length, salt, info).derive(secret)


def pack(fields):
    return b"".join(struct.pack(">BH", kind, len(value)) + value for kind, value in fields.items())


def unpack(data):
    fields = {}
    while data:
        kind, length = struct.unpack_from(">BH", data)
        fields[kind], data = data[3:3 + length], data[3 + length:]
    return fields


def fingerprint(data, label=b"svoice 1 fingerprint"):
    return hashlib.sha256(label + data).digest()[:16].hex("-", 2)


def key_text(key_list, prefix=b"svoice1:"):
    check = hashlib.sha256(prefix + key_list).digest()[:4]
    return (prefix + base64.b64encode(key_list + check).rstrip(b"=")).decode()


def commit(opening):
    return hashlib.sha256(b"svoice 1 commitment" + opening).digest()


def aes(key, mode, data, decrypt=False):
    cipher = Cipher(algorithms.AES(key), mode)
    return (cipher.decryptor() if decrypt else cipher.encryptor()).update(data)


def pieces(data, size):
    return [data[at:at + size] for at in range(0, len(data), size)]


class Direction:
    """The keys of one direction, and its voice packets under each suite."""

    def __init__(self, handshake_hash, split_key):
        secrets = hkdf(handshake_hash, split_key, b"svoice 1 direction", 64)
        self.control, self.first_chain = AESGCM(secrets[:32]), secrets[32:]
        self.frame_key = None

    def epoch_keys(self, header):
        keys = self.first_chain
        for _ in range(int.from_bytes(header[4:], "big") // 4096 + 1):
            keys = HKDFExpand(hashes.SHA256(), 128, b"svoice 1 epoch").derive(keys[:32])
        return keys[32:64], keys[64:96], keys[96:]

    def tag(self, header, ciphertext):
        covered = bytes(4) + header[4:] + b"\0\0\0\x08" + header + ciphertext
        return hmac.digest(self.epoch_keys(header)[1], covered, "sha256")[:16]

    def symmetric(self, suite, header, data, decrypt=False):
        key, _, iv_key = self.epoch_keys(header)
        block = header[4:] + bytes(12)
        if suite == "aes-128-cbc":
            return aes(key[:16], modes.CBC(aes(iv_key[:16], modes.ECB(), block)), data, decrypt)
        if suite == "speedy-7-192":
            stream = b"".join(speedy_7(key[:24], block + struct.pack(">Q", n))
                              for n in range(len(pieces(data, 24))))
            return bytes(a ^ b for a, b in zip(data, stream))
        return aes(key[:16] if suite == "aes-128-ctr" else key, modes.CTR(block), data)

    def under_frame_key(self, header, secret, data):
        key = hkdf(self.epoch_keys(header)[0], secret, b"svoice 1 frame", 32)
        return aes(key, modes.CTR(bytes(16)), data)

    def seal(self, suite, header, contents):
        if suite == "aes-256-gcm":
            nonce = bytes(8) + header[4:]
            return AESGCM(self.epoch_keys(header)[0]).encrypt(nonce, contents, header)
        if suite == "ntru":
            made = ntru("encaps", self.frame_key)
            body = self.under_frame_key(header, made[930:], contents) + made[:930]
        else:
            spare = 16 - len(contents) % 16 if suite == "aes-128-cbc" else 0
            body = self.symmetric(suite, header, contents + bytes([spare]) * spare)
        if suite.startswith("rsa"):
            key = rsa.RSAPublicNumbers(65537, int.from_bytes(self.frame_key, "big")).public_key()
            room = len(self.frame_key) - 66
            body = b"".join(key.encrypt(piece, OAEP) for piece in pieces(body, room))
            if len(contents) != CONTENTS_BYTES:
                body += struct.pack(">H", len(contents))
        return body + self.tag(header, body)

    def open(self, suite, header, sealed):
        if suite == "aes-256-gcm":
            return AESGCM(self.epoch_keys(header)[0]).decrypt(bytes(8) + header[4:], sealed, header)
        body = sealed[:-16]
        assert sealed[-16:] == self.tag(header, body)
        if suite == "ntru":
            secret = ntru("decaps", body[-930:] + self.frame_key)
            return self.under_frame_key(header, secret, body[:-930])
        if suite.startswith("rsa"):
            blocks = pieces(body, self.frame_key.key_size // 8)
            length = int.from_bytes(blocks.pop(), "big") if len(blocks[-1]) == 2 else CONTENTS_BYTES
            body = b"".join(self.frame_key.decrypt(block, OAEP) for block in blocks)
            assert len(body) == length
        contents = self.symmetric(suite, header, body, decrypt=True)
        return contents[:-contents[-1]] if suite == "aes-128-cbc" else contents


def loopback_socket():
    made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    made.bind(("127.0.0.1", 0))
    made.settimeout(60)
    return made


class Peer:
    def __init__(self):
        self.static = DH.generate_keypair()
        self.key_list = pack({1: self.static.public.data})
        self.id = os.urandom(3)
        self.socket = loopback_socket()
        self.address = "127.0.0.1:%d" % self.socket.getsockname()[1]
        self.counter = self.numbered = self.taken = 0
        self.heard = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, datagram):
        self.socket.sendto(datagram, self.remote)

    def receive(self, *types):
        while True:
            datagram, self.remote = self.socket.recvfrom(2048)
            self.heard.append(datagram)
            assert len(datagram) <= 1232
            if datagram[0] in types:
                assert datagram[0] in (0xf1, 0xf5, 0xf8) or datagram[1:4] == self.id
                return datagram

    def start_noise(self, prologue, name=b"Noise_XXhfs_25519+NTRUHPS2048677_AESGCM_SHA256"):
        self.noise = SymmetricState(CipherState(AESGCMCipher()), SHA256Hash())
        self.noise.initialize_symmetric(name)
        self.noise.mix_hash(prologue)
        self.ephemeral = DH.generate_keypair()

    def mix_dh(self, ours, theirs):
        self.noise.mix_key(DH.dh(ours, PublicKey(theirs)))

    def split(self, is_caller):
        self.hash = self.noise.get_handshake_hash()
        directions = [Direction(self.hash, state._key) for state in self.noise.split()]
        self.out, self.into = directions if is_caller else reversed(directions)

    def derive_words(self, opening):
        self.words = " ".join(WORDS[i] for i in hkdf(self.hash, opening, b"svoice 1 words", 4))

    def seal_control(self, plain):
        header = b"\xf6" + self.peer_id + struct.pack(">I", self.counter)
        self.counter += 1
        return header + self.out.control.encrypt(bytes(8) + header[4:], plain, header)

    def open_control(self, datagram):
        return self.into.control.decrypt(bytes(8) + datagram[4:8], datagram[8:], datagram[:8])

    def send_control(self, kind, fields):
        number = {ACK: self.taken, END: 0}.get(kind, self.numbered)
        self.numbered += kind >= RINGING
        self.send(self.seal_control(bytes([kind, number]) + pack(fields)))

    def receive_control(self, wanted):
        while True:
            plain = self.open_control(self.receive(0xf6))
            if plain[0] == END or (plain[0] != ACK and plain[1] == self.taken):
                assert plain[0] == wanted, plain
                self.taken += 1
                self.send_control(ACK, {})
                return unpack(plain[2:])

    def make_frame_key(self):
        if self.suite == "ntru":
            pair = ntru("keygen")
            public, self.into.frame_key = pair[:930], pair[930:]
        else:
            bits = int(self.suite[4:])
            self.into.frame_key = rsa.generate_private_key(65537, bits)
            public = self.into.frame_key.public_key().public_numbers().n.to_bytes(bits // 8, "big")
        return {FRAME_KEY: public}

    def first_message(self, version=1):
        preamble = b"\xf1svc" + bytes([version]) + self.id
        self.start_noise(preamble)
        self.kem = ntru("keygen")
        self.noise.mix_hash(self.ephemeral.public.data)
        return (preamble + bytes(16) + self.ephemeral.public.data
                + self.noise.encrypt_and_hash(self.kem[:930])
                + self.noise.encrypt_and_hash(pack({VERSIONS: b"\1\x63", PADDING: bytes(126)})))

    def knock(self, port, suite, more_fields):
        """The caller's handshake."""
        self.remote, self.suite = ("127.0.0.1", port), suite
        first = self.first_message()
        self.send(first)
        second = self.receive(0xf2)[4:]
        assert len(second) + 4 <= len(first)
        self.noise.mix_hash(second[:32])
        self.mix_dh(self.ephemeral, second[:32])
        ciphertext = self.noise.decrypt_and_hash(second[32:978])
        self.noise.mix_key(ntru("decaps", ciphertext + self.kem[930:]))
        self.peer_static = self.noise.decrypt_and_hash(second[978:1026])
        self.mix_dh(self.ephemeral, self.peer_static)
        greeting = unpack(self.noise.decrypt_and_hash(second[1026:]))
        assert 1 in greeting[VERSIONS]
        self.peer_id, self.commitment = greeting[ID], greeting[COMMITMENT]

        third = b"\xf3" + self.peer_id + self.noise.encrypt_and_hash(self.static.public.data)
        self.mix_dh(self.static, second[:32])
        self.send(third + self.noise.encrypt_and_hash(pack({
            SUITE: bytes([SUITES.index(suite)]), FORMAT: OPUS_32K, PUBLIC_KEY: self.key_list,
            RANDOM: os.urandom(32), **more_fields})))
        self.split(is_caller=True)

    def call(self, port, suite="aes-256-gcm"):
        self.knock(port, suite, {0x55: b"from a later release"})
        self.peer_key_list = self.receive_control(RINGING)[PUBLIC_KEY]
        if SUITES.index(suite) >= 5:
            self.send_control(KEYS, self.make_frame_key())
            self.out.frame_key = self.receive_control(KEYS)[FRAME_KEY]
        answer = self.receive_control(ANSWER)
        assert commit(answer[OPENING]) == self.commitment
        assert (answer[FORMAT], SUITES[answer[SUITE][0]]) == (OPUS_32K, suite)
        self.derive_words(answer[OPENING])

    def demand_cookie(self):
        first, cookie = self.receive(0xf1), os.urandom(16)
        self.send(b"\xf4" + first[5:8] + cookie)
        while (again := self.receive(0xf1))[8:24] != cookie:
            pass
        assert again == first[:8] + cookie + first[24:]
        return again

    def reply(self, first, versions=b"\1"):
        self.peer_id, self.opening = first[5:8], os.urandom(32)
        self.start_noise(first[:8])
        self.noise.mix_hash(first[24:56])
        made = ntru("encaps", self.noise.decrypt_and_hash(first[56:986]))
        assert 1 in unpack(self.noise.decrypt_and_hash(first[986:]))[VERSIONS]

        self.noise.mix_hash(self.ephemeral.public.data)
        self.mix_dh(self.ephemeral, first[24:56])
        second = self.ephemeral.public.data + self.noise.encrypt_and_hash(made[:930])
        self.noise.mix_key(made[930:])
        second += self.noise.encrypt_and_hash(self.static.public.data)
        self.mix_dh(self.static, first[24:56])
        greeting = pack({VERSIONS: versions, ID: self.id, COMMITMENT: commit(self.opening)})
        self.send(b"\xf2" + self.peer_id + second + self.noise.encrypt_and_hash(greeting))

    def answer(self, honest=True):
        """Takes a call under a symmetric suite, as a listener under load."""
        self.reply(self.demand_cookie())
        third = self.receive(0xf3)[4:]
        self.peer_static = self.noise.decrypt_and_hash(third[:48])
        self.mix_dh(self.ephemeral, self.peer_static)
        proposal = unpack(self.noise.decrypt_and_hash(third[48:]))
        assert len(proposal[RANDOM]) == 32
        self.peer_key_list, self.suite = proposal[PUBLIC_KEY], SUITES[proposal[SUITE][0]]
        self.split(is_caller=False)
        self.send_control(RINGING, {PUBLIC_KEY: self.key_list})
        self.send_control(ANSWER, {OPENING: self.opening if honest else os.urandom(32),
                                   FORMAT: proposal[FORMAT], SUITE: proposal[SUITE]})
        self.derive_words(self.opening)

    def send_voice(self, counter, note_kind=0, value=0, length=CONTENTS_BYTES):
        header = b"\xf7" + self.peer_id + struct.pack(">I", counter)
        contents = struct.pack(">H", note_kind << 12 | value).ljust(length, b"\0")
        self.send(header + self.out.seal(self.suite, header, contents))

    def receive_voice(self):
        """The kind and value of the next voice packet's note, and the length of its contents."""
        packet = self.receive(0xf7)
        contents = self.into.open(self.suite, packet[:8], packet[8:])
        return contents[0] >> 4, int.from_bytes(contents[:2], "big") & 0xfff, len(contents)

    def await_note(self, wanted):
        """Opens voice packets until one has this kind of note, and gives its value."""
        while True:
            kind, value, length = self.receive_voice()
            assert length == CONTENTS_BYTES
            if kind == wanted:
                return value
