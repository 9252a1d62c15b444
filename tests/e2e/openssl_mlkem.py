"""ML-KEM-768 by the openssl command, which has it from 3.5. SVOICE_OPENSSL may name one."""
import os
import subprocess
import tempfile
from pathlib import Path

PROGRAM = os.environ.get("SVOICE_OPENSSL", "openssl")
PUBLIC_BYTES, CIPHERTEXT_BYTES = 1184, 1088
# What precedes the key in a SubjectPublicKeyInfo.
DER_PREFIX = bytes.fromhex("308204b2300b0609608648016503040402038204a100")


def openssl(command, *outputs, **inputs):
    """Runs it in a folder that holds the inputs, and gives the files that `outputs` names."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in inputs.items():
            Path(folder, name).write_bytes(data)
        subprocess.run([PROGRAM, *command.split()], cwd=folder, check=True)
        return [Path(folder, name).read_bytes() for name in outputs]


def is_available():
    return b"ML-KEM-768" in subprocess.check_output([PROGRAM, "list", "-kem-algorithms"])


def encapsulate(public):
    """The ciphertext and the secret."""
    return openssl("pkeyutl -encap -pubin -inkey key -keyform DER -out ciphertext -secret secret",
                   "ciphertext", "secret", key=DER_PREFIX + public)


class KeyPair:
    def __init__(self, seed=None):
        self.private, public = openssl(
            "genpkey -algorithm ML-KEM-768 -outform DER -out private -outpubkey public "
            "-pkeyopt hexseed:" + (seed or os.urandom(64)).hex(), "private", "public")
        self.public = public[len(DER_PREFIX):]

    def decapsulate(self, ciphertext):
        return openssl("pkeyutl -decap -inkey key -keyform DER -in ciphertext -secret secret",
                       "secret", key=self.private, ciphertext=ciphertext)[0]
