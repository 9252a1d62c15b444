"""A second reader of encrypted files, written from docs/file-format.md. It shares no code with
svoice: OpenSSL does the work, through `cryptography`, and libsodium lends Argon2id. It can also
alter a file as one of its recipients could."""
import base64
import ctypes
import ctypes.util
import hashlib
import hmac
import itertools
import re
import struct
from collections import namedtuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import plain_ciphers
from plain_xwing import X25519Key, XWingKey

MAGIC = bytes.fromhex("895356580d0a1a0a")
PREAMBLE = struct.Struct(">8sBBBHHHI")
HYBRID, RSA, PASSPHRASE, XWING = 1, 2, 3, 4
CALL, SIGNATURE = 129, 80

# For each type of entry that it opens, `openers` has a function and `keys` its public keys.
Secret = namedtuple("Secret", "openers keys agree", defaults=[lambda _: bytes(32)])
Details = namedtuple("Details", "date purpose signer")
Member = namedtuple("Member", "kind seconds nanoseconds size digest", defaults=[None] * 4)


def hkdf(salt, secret, label, length=32, version=1):
    return HKDF(hashes.SHA256(), length, salt, b"svoice file %d " % version + label).derive(secret)


def sha256(data):
    return hashlib.sha256(data).digest()


def unwrap(key, wrapped):
    try:
        return AESGCM(key).decrypt(bytes(12), wrapped, None)
    except InvalidTag:
        return None


def typed_list(data):
    while data:
        kind, length = struct.unpack_from(">BH", data)
        yield kind, data[3:3 + length]
        data = data[3 + length:]


def checksummed(header):
    return header + hashlib.sha256(header).digest()[:8]


def key_list(text):
    digits = re.search(r"^svoice(?:-secret)?1:(\S+)", text, re.M)[1]
    return dict(typed_list(base64.b64decode(digits + "==")[:-4]))


def identity_opener(text):
    keys = key_list(text)
    call, ours = X25519Key(keys[1]), X25519Key(keys[2])
    seeds = hashlib.shake_256(b"svoice 2 identity" + keys[1] + keys[2] + keys[3]).digest(128)
    xwing = XWingKey(seeds[64:96])

    def open_hybrid(body):
        secret = plain_ciphers.ntru_decapsulate(keys[3], body[32:962]) + ours.agree(body[:32])
        return unwrap(hkdf(body[:962] + ours.public + keys[4], secret, b"hybrid"), body[962:])

    def open_xwing(body):
        return unwrap(hkdf(b"", xwing.decapsulate(body[:1120]), b"x-wing", version=2), body[1120:])

    return Secret({HYBRID: open_hybrid, XWING: open_xwing},
                  {HYBRID: call.public + ours.public + keys[4], XWING: call.public + xwing.public},
                  call.agree)


def rsa_opener(pem):
    key = serialization.load_pem_private_key(pem, None)
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), b"svoice file 1 rsa")
    modulus = key.public_key().public_numbers().n.to_bytes((key.key_size + 7) // 8, "big")
    return Secret({RSA: lambda body: key.decrypt(body, oaep)}, {RSA: modulus})


def rsa_entry(pem, file_key):
    key = serialization.load_pem_private_key(pem, None).public_key()
    return RSA, key.encrypt(file_key, padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(),
                                                   b"svoice file 1 rsa"))


def passphrase_opener(passphrase):
    def opener(body):
        sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
        salt, kib, passes = struct.unpack_from(">16sII", body)
        stretched, wide, argon2id = ctypes.create_string_buffer(32), ctypes.c_ulonglong, 2
        assert sodium.sodium_init() >= 0
        assert sodium.crypto_pwhash(stretched, wide(32), passphrase, wide(len(passphrase)), salt,
                                    wide(passes), ctypes.c_size_t(kib << 10), argon2id) == 0
        return unwrap(hkdf(body[:40], stretched.raw, b"passphrase"), body[40:])
    return Secret({PASSPHRASE: opener}, {PASSPHRASE: b""})


def open_chunk(suite, keys, head, sealed):
    counter = int.from_bytes(head[:5], "big")
    if suite == 1:
        return AESGCM(keys[:32]).decrypt(struct.pack(">IQ", 0, counter), sealed, head)
    text, tag = sealed[:-16], sealed[-16:]
    assert tag == hmac.digest(keys[32:64], struct.pack(">QI", counter, 8) + head + text,
                              "sha256")[:16]
    block = struct.pack(">IIQ", counter % 2**32, counter >> 32, 0)
    if suite == 2:
        iv = Cipher(algorithms.AES(keys[64:80]), modes.ECB()).encryptor().update(block)
        padded = Cipher(algorithms.AES(keys[:16]), modes.CBC(iv)).decryptor().update(text)
        assert padded.endswith(padded[-1:] * padded[-1])
        return padded[:-padded[-1]]
    if suite == 3:
        return Cipher(algorithms.AES(keys[:16]), modes.CTR(block)).decryptor().update(text)
    assert suite == 4
    stream = b"".join(plain_ciphers.speedy_7(keys[:24], block + struct.pack(">Q", n))
                      for n in range(len(text) // 24 + 1))
    return bytes(a ^ b for a, b in zip(text, stream))


def members(manifest):
    assert manifest[0] == 1
    at, found = 1, {}
    while at < len(manifest):
        kind, length = struct.unpack_from(">BH", manifest, at)
        path, at = manifest[at + 3:at + 3 + length], at + 3 + length
        found[path] = Member(kind, *(struct.unpack_from(">qIQ32s", manifest, at)
                                     if kind != 1 else ()))
        at += 52 * (kind != 1)
    assert list(found) == sorted(found)
    return found


class File:
    def __init__(self, data):
        self.data = data
        (magic, self.version, self.suite, self.codec, self.frame_bytes, self.lead_in, count,
         entries_len) = PREAMBLE.unpack_from(data)
        self.mac_at = PREAMBLE.size + entries_len
        self.header_len = self.mac_at + 40
        self.entries = list(itertools.islice(typed_list(data[PREAMBLE.size:self.mac_at]), count))
        self.sealed_details = data[PREAMBLE.size + sum(3 + len(body) for _, body in self.entries):
                                   self.mac_at]
        self.chunks_end = len(data) - SIGNATURE * (len(self.sealed_details) > 26)
        self.step = self.frame_bytes * (2 if self.codec == CALL else 1)
        self.full = (32 if self.codec == CALL else 256) * self.step if self.codec else 65536
        assert (magic, count) == (MAGIC, len(self.entries))
        assert self.version == (2 if self.sealed_details else 1)
        assert data[:self.header_len] == checksummed(data[:self.mac_at + 32])

    def chunks(self):
        at = self.header_len
        while at < self.chunks_end:
            end = at + 8 + int.from_bytes(self.data[at + 5:at + 8], "big")
            yield self.data[at:end]
            at = end

    def digest(self):
        return sha256(self.data[:self.header_len] + b"".join(map(sha256, self.chunks())))

    def own_entry(self, secret):
        """Its index, and the file key."""
        for index, (kind, body) in enumerate(self.entries):
            if kind in secret.openers and (key := secret.openers[kind](body)):
                return index, key
        raise KeyError("the file is not for this secret")

    def file_key(self, secret):
        key = self.own_entry(secret)[1]
        assert self.data[self.mac_at:self.mac_at + 32] == self.mac(key, self.data[:self.mac_at])
        return key

    def details_cipher(self, secret):
        return AESGCM(hkdf(self.data[:15], self.file_key(secret), b"details", version=2))

    def details(self, secret):
        """The signer, as call key and signing key, is None or has been verified."""
        cipher = self.details_cipher(secret)
        plain = cipher.decrypt(bytes(12), self.sealed_details, None)
        date, purpose, algorithm = struct.unpack_from(">qBB", plain)
        assert len(plain) == {0: 10, 1: 74 + 16 * len(self.entries)}[algorithm]
        if algorithm == 0:
            return Details(date, purpose, None)
        signer, index = plain[10:74], self.own_entry(secret)[0]
        kind, body = self.entries[index]
        assert plain[74 + 16 * index:][:16] == hmac.digest(
            secret.agree(signer[:32]),
            b"svoice file 2 recipient" + signer + body + secret.keys[kind], "sha256")[:16]
        ed25519.Ed25519PublicKey.from_public_bytes(signer[32:]).verify(
            cipher.decrypt(bytes(11) + b"\1", self.data[self.chunks_end:], None),
            b"svoice file 2 signature" + signer + self.digest())
        return Details(date, purpose, signer)

    @staticmethod
    def mac(file_key, header):
        return hmac.digest(hkdf(header[:15], file_key, b"header"), header, "sha256")

    def plaintext(self, secret):
        keys = hkdf(self.data[:15], self.file_key(secret), b"chunks", 96)
        chunks, parts = list(self.chunks()), []
        for index, chunk in enumerate(chunks):
            is_last = index == len(chunks) - 1
            assert int.from_bytes(chunk[:5], "big") == 2 * index + is_last
            parts.append(open_chunk(self.suite, keys, chunk[:8], chunk[8:]))
            assert len(parts[-1]) < self.full if is_last else len(parts[-1]) == self.full
        assert parts
        return b"".join(parts)

    def voice_samples(self, secret):
        plain = self.plaintext(secret)
        frames, rest = divmod(len(plain) - 2, self.step)
        assert rest == 0
        return 1080 * frames - self.lead_in - int.from_bytes(plain[-2:], "big")

    def with_plaintext(self, plain, secret):
        """The same header and signature around other chunks, in the first suite."""
        cipher, chunks = AESGCM(hkdf(self.data[:15], self.file_key(secret), b"chunks")), []
        for index in range(len(plain) // self.full + 1):
            part = plain[index * self.full:(index + 1) * self.full]
            counter = 2 * index + (len(part) < self.full)
            head = (counter << 24 | len(part) + 16).to_bytes(8, "big")
            chunks.append(head + cipher.encrypt(counter.to_bytes(12, "big"), part, head))
        return self.data[:self.header_len] + b"".join(chunks) + self.data[self.chunks_end:]

    def without_signature(self, secret):
        cipher = self.details_cipher(secret)
        plain = cipher.decrypt(bytes(12), self.sealed_details, None)[:9] + b"\0"
        return self.with_entries(self.entries, self.file_key(secret),
                                 cipher.encrypt(bytes(12), plain, None))[:-SIGNATURE]

    def with_entries(self, entries, file_key=None, details=None):
        """The same file under another header, whose MAC is right only given the key."""
        body = b"".join(struct.pack(">BH", kind, len(it)) + it for kind, it in entries)
        body += details or self.sealed_details
        header = self.data[:15] + struct.pack(">HI", len(entries), len(body)) + body
        mac = self.mac(file_key, header) if file_key else bytes(32)
        return checksummed(header + mac) + self.data[self.header_len:]

    def with_header_byte(self, offset, value):
        header = bytearray(self.data[:self.mac_at + 32])
        header[offset] = value
        return checksummed(bytes(header)) + self.data[self.header_len:]
