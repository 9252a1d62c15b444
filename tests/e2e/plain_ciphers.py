"""The two ciphers that OpenSSL lacks, in their plainest form, for the second reader."""
import hashlib

import numpy as np

NTRU_N, NTRU_Q = 677, 2048

SPEEDY_SBOX = bytes.fromhex(
    "08000903381029130c0d0407300120231a1218323e162c361c1d143734052427"
    "02060b0f331721150a1b0e1f3111253522262a2e3a1e283c2b3b2f3f39192d3d")
SPEEDY_CONSTANTS = bytes.fromhex(
    "243f6a8885a308d313198a2e03707344a4093822299f31d0082efa98ec4e6c89452821e638d01377"
    "be5466cf34e90c6cc0ac29b7c97c50dd3f84d5b5b54709179216d5d98979fb1bd1310ba698dfb5ac"
    "2ffd72dbd01adfb7b8e1afed6a267e96ba7c9045f12c7f9924a19947b3916cf70801f2e2858efc16"
    "636920d871574e69a458fea3f4933d7e0d95748f728eb658")


def ntru_decapsulate(secret_key, ciphertext):
    """ntruhps2048677 for honest ciphertexts; any other yields some useless secret."""
    def ternary(data):
        return np.array([b // 3**j % 3 for b in data for j in range(5)][:NTRU_N - 1] + [0])

    def signed(poly):
        return (poly + 1) % 3 - 1

    def modular(data):
        number = int.from_bytes(data, "little")
        return np.array([number >> 11 * i & NTRU_Q - 1 for i in range(NTRU_N - 1)] + [0])

    def times(a, b):
        product = np.append(np.convolve(a, b), 0)
        return product[:NTRU_N] + product[NTRU_N:]

    def centred(poly):
        return (poly + NTRU_Q // 2) % NTRU_Q - NTRU_Q // 2

    def reduced(poly):
        return poly - poly[-1]

    def packed(poly):
        digits = np.append(poly % 3, [0, 0, 0]).reshape(-1, 5)
        return bytes((digits @ 3**np.arange(5)).tolist())

    f, f_inverse = ternary(secret_key[:136]), ternary(secret_key[136:272])
    c = modular(ciphertext)
    c[-1] = -c.sum()
    m = reduced(times(centred(times(c, signed(f))), f_inverse)) % 3
    r = centred(reduced(times(c - signed(m), modular(secret_key[272:1202]))))
    return hashlib.sha3_256(packed(r) + packed(m)).digest()


def speedy_7(key, block):
    def bits(data):
        return np.unpackbits(np.frombuffer(data, np.uint8)).reshape(32, 6)

    def substitute(state):
        rows = np.frombuffer(SPEEDY_SBOX, np.uint8)[state @ (32, 16, 8, 4, 2, 1)]
        return np.unpackbits(rows[:, None], axis=1)[:, 2:]

    def shift(state):
        return state[(np.arange(32)[:, None] + np.arange(6)) % 32, np.arange(6)]

    state, round_key = bits(block), bits(key)
    for n in range(7):
        state = substitute(shift(substitute(state ^ round_key)))
        round_key = round_key.ravel()[(7 * np.arange(192) + 1) % 192].reshape(32, 6)
        if n < 6:
            rows = (np.arange(32)[:, None] + (0, 1, 5, 9, 15, 21, 26)) % 32
            state = np.bitwise_xor.reduce(shift(state)[rows], axis=1)
            state ^= bits(SPEEDY_CONSTANTS[24 * n:24 * n + 24])
    return np.packbits(state ^ round_key).tobytes()
