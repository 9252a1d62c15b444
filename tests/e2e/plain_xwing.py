"""ML-KEM-768 from FIPS 203 and X-Wing from its draft, as far as a reader needs them. Slow, and not
in constant time."""
import hashlib

import numpy as np
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import x25519

Q, RANK = 3329, 3
# The NTT is the remainder by each X^2 - root: a matrix, applied to even and odd coefficients.
ROOTS = np.array([pow(17, 2 * int(f"{i:07b}"[::-1], 2) + 1, Q) for i in range(128)])
FORWARD = np.array([[pow(int(root), n, Q) for n in range(128)] for root in ROOTS])
BACKWARD = np.array([[pow(int(root), -n, Q) * pow(128, -1, Q) % Q for root in ROOTS]
                     for n in range(128)])


def transform(matrix, polynomial):
    return (matrix @ polynomial.reshape(128, 2) % Q).reshape(256)


def dot(first, second):
    total = np.zeros((128, 2), int)
    for a, b in zip(first, second):
        total[:, 0] += a[::2] * b[::2] + a[1::2] * b[1::2] * ROOTS
        total[:, 1] += a[::2] * b[1::2] + a[1::2] * b[::2]
    return total.reshape(256) % Q


def unpack(data, width):
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little").astype(int)
    return bits.reshape(-1, width) @ (1 << np.arange(width))


def pack(values, width):
    bits = np.reshape(values, (-1, 1)) >> np.arange(width) & 1
    return np.packbits(bits, bitorder="little").tobytes()


def compress(values, width):
    return pack(((np.array(values) % Q << width) + Q // 2) // Q, width)


def decompress(data, width):
    return unpack(data, width) * Q + (1 << width - 1) >> width


def uniform(seed):
    candidates = unpack(hashlib.shake_128(seed).digest(1200), 12)
    return candidates[candidates < Q][:256]


def noise(seed, number):
    return unpack(hashlib.shake_256(seed + bytes([number])).digest(128), 1).reshape(256, 4) @ \
        [1, 1, -1, -1]


class MlKemKey:
    def __init__(self, seed):
        expanded, self.rejection = hashlib.sha3_512(seed[:32] + bytes([RANK])).digest(), seed[32:]
        rho, sigma = expanded[:32], expanded[32:]
        self.matrix = np.array([[uniform(rho + bytes([j, i])) for j in range(RANK)]
                                for i in range(RANK)])
        small = [transform(FORWARD, noise(sigma, n)) for n in range(2 * RANK)]
        self.secret = small[:RANK]
        self.vector = [(dot(row, self.secret) + error) % Q
                       for row, error in zip(self.matrix, small[RANK:])]
        self.public = pack(self.vector, 12) + rho

    def encrypt(self, message, coins):
        y = [transform(FORWARD, noise(coins, n)) for n in range(RANK)]
        u = [transform(BACKWARD, dot(self.matrix[:, i], y)) + noise(coins, RANK + i)
             for i in range(RANK)]
        v = transform(BACKWARD, dot(self.vector, y)) + noise(coins, 2 * RANK)
        return compress(u, 10) + compress(v + decompress(message, 1), 4)

    def decapsulate(self, ciphertext):
        u = [transform(FORWARD, it) for it in decompress(ciphertext[:960], 10).reshape(RANK, -1)]
        message = compress(decompress(ciphertext[960:], 4) -
                           transform(BACKWARD, dot(self.secret, u)), 1)
        derived = hashlib.sha3_512(message + hashlib.sha3_256(self.public).digest()).digest()
        if self.encrypt(message, derived[32:]) == ciphertext:
            return derived[:32]
        return hashlib.shake_256(self.rejection + ciphertext).digest(32)


class X25519Key:
    def __init__(self, secret):
        self.key = x25519.X25519PrivateKey.from_private_bytes(secret)
        self.public = self.key.public_key().public_bytes(serialization.Encoding.Raw,
                                                         serialization.PublicFormat.Raw)

    def agree(self, public):
        return self.key.exchange(x25519.X25519PublicKey.from_public_bytes(public))


class XWingKey:
    def __init__(self, seed):
        expanded = hashlib.shake_256(seed).digest(96)
        self.mlkem, self.x25519 = MlKemKey(expanded[:64]), X25519Key(expanded[64:])
        self.public = self.mlkem.public + self.x25519.public

    def decapsulate(self, ciphertext):
        share = ciphertext[1088:]
        return hashlib.sha3_256(self.mlkem.decapsulate(ciphertext[:1088]) + self.x25519.agree(share)
                                + share + self.x25519.public + b"\\.//^\\").digest()
