"""A second reader of encrypted files, written from docs/file-format.md. It shares no code with
svoice: OpenSSL does the work, through `cryptography`, and libsodium lends Argon2id."""
import base64
import ctypes
import ctypes.util
import hashlib
import hmac
import re
import struct

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, x25519
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import plain_ciphers

MAGIC = bytes.fromhex("895356580d0a1a0a")
PREAMBLE = struct.Struct(">8sBBBHHHI")
HYBRID, RSA, PASSPHRASE = 1, 2, 3


def hkdf(salt, secret, label, length=32):
    return HKDF(hashes.SHA256(), length, salt, b"svoice file 1 " + label).derive(secret)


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


def identity_opener(text):
    digits = re.search(r"^svoice-secret1:(\S+)", text, re.M)[1]
    keys = dict(typed_list(base64.b64decode(digits + "==")[:-4]))
    ours = x25519.X25519PrivateKey.from_private_bytes(keys[2])
    public = ours.public_key().public_bytes(serialization.Encoding.Raw,
                                            serialization.PublicFormat.Raw)

    def opener(body):
        secret = plain_ciphers.ntru_decapsulate(keys[3], body[32:962])
        secret += ours.exchange(x25519.X25519PublicKey.from_public_bytes(body[:32]))
        return unwrap(hkdf(body[:962] + public + keys[4], secret, b"hybrid"), body[962:])
    return HYBRID, opener


def rsa_opener(pem):
    key = serialization.load_pem_private_key(pem, None)
    oaep = padding.OAEP(padding.MGF1(hashes.SHA256()), hashes.SHA256(), b"svoice file 1 rsa")
    return RSA, lambda body: key.decrypt(body, oaep)


def passphrase_opener(passphrase):
    def opener(body):
        sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
        salt, kib, passes = struct.unpack_from(">16sII", body)
        stretched, wide, argon2id = ctypes.create_string_buffer(32), ctypes.c_ulonglong, 2
        assert sodium.sodium_init() >= 0
        assert sodium.crypto_pwhash(stretched, wide(32), passphrase, wide(len(passphrase)), salt,
                                    wide(passes), ctypes.c_size_t(kib << 10), argon2id) == 0
        return unwrap(hkdf(body[:40], stretched.raw, b"passphrase"), body[40:])
    return PASSPHRASE, opener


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


class File:
    def __init__(self, data):
        self.data = data
        (magic, version, self.suite, self.codec, self.frame_bytes, self.lead_in, count,
         entries_len) = PREAMBLE.unpack_from(data)
        self.mac_at = PREAMBLE.size + entries_len
        self.header_len = self.mac_at + 40
        self.entries = list(typed_list(data[PREAMBLE.size:self.mac_at]))
        assert (magic, version, count) == (MAGIC, 1, len(self.entries))
        assert data[:self.header_len] == checksummed(data[:self.mac_at + 32])

    def chunks(self):
        at = self.header_len
        while at < len(self.data):
            end = at + 8 + int.from_bytes(self.data[at + 5:at + 8], "big")
            yield self.data[at:end]
            at = end

    def file_key(self, kind, opener):
        key = next(filter(None, (opener(body) for its, body in self.entries if its == kind)))
        assert self.data[self.mac_at:self.mac_at + 32] == self.mac(key, self.data[:self.mac_at])
        return key

    @staticmethod
    def mac(file_key, header):
        return hmac.digest(hkdf(header[:15], file_key, b"header"), header, "sha256")

    def plaintext(self, secret):
        keys = hkdf(self.data[:15], self.file_key(*secret), b"chunks", 96)
        full = 256 * self.frame_bytes if self.codec else 65536
        chunks, parts = list(self.chunks()), []
        for index, chunk in enumerate(chunks):
            is_last = index == len(chunks) - 1
            assert int.from_bytes(chunk[:5], "big") == 2 * index + is_last
            parts.append(open_chunk(self.suite, keys, chunk[:8], chunk[8:]))
            assert len(parts[-1]) < full if is_last else len(parts[-1]) == full
        assert parts
        return b"".join(parts)

    def voice_samples(self, secret):
        plain = self.plaintext(secret)
        frames, rest = divmod(len(plain) - 2, self.frame_bytes)
        assert rest == 0
        return 1080 * frames - self.lead_in - int.from_bytes(plain[-2:], "big")

    def with_entries(self, entries, file_key=None):
        """The same file under another header, whose MAC is right only given the key."""
        body = b"".join(struct.pack(">BH", kind, len(it)) + it for kind, it in entries)
        header = self.data[:15] + struct.pack(">HI", len(entries), len(body)) + body
        mac = self.mac(file_key, header) if file_key else bytes(32)
        return checksummed(header + mac) + self.data[self.header_len:]

    def with_header_byte(self, offset, value):
        header = bytearray(self.data[:self.mac_at + 32])
        header[offset] = value
        return checksummed(bytes(header)) + self.data[self.header_len:]
