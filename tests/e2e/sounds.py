"""Made-up speech, and ways to read and judge sound, for the tests of encrypted files."""
import ctypes
import ctypes.util
import io
import wave

import numpy as np

FRAME = 1080
VOWELS = [(700, 1200), (300, 2300), (450, 800), (550, 1800)]  # two formants each, in hertz
SYLLABLE_SECONDS = 0.4


def vowels(seconds, rate=48000):
    """Syllables of four vowels in turn, on a gliding pitch, with a pause after each."""
    time = np.arange(round(seconds * rate)) / rate
    pitch = 125 + 15 * np.sin(2 * np.pi * 0.7 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    syllable, within = np.divmod(time / SYLLABLE_SECONDS, 1)
    first, second = np.array(VOWELS)[syllable.astype(int) % len(VOWELS)].T
    sound = sum(np.sin(n * phase) * (1 / (1 + ((n * pitch - first) / 90)**2) +
                                     0.4 / (1 + ((n * pitch - second) / 120)**2))
                for n in range(1, 26))
    return 0.15 * sound * np.sin(np.pi * np.minimum(within / 0.8, 1))


def wav_bytes(sound, rate=48000, width=2):
    out = io.BytesIO()
    with wave.open(out, "wb") as wav:
        wav.setparams((1, width, rate, 0, "NONE", ""))
        wav.writeframes((sound * 32767).astype("<i2") if width == 2
                        else (sound * 127 + 128).astype("u1"))
    return out.getvalue()


def read_wav(path):
    with wave.open(str(path)) as wav:
        assert wav.getparams()[:3] == (1, 2, 48000)
        assert path.stat().st_size == 44 + 2 * wav.getnframes()
        return np.frombuffer(wav.readframes(wav.getnframes()), "<i2") / 2**15


def read_with_libsndfile(path, most_frames=100_000):
    """A row for each frame."""
    library = ctypes.CDLL(ctypes.util.find_library("sndfile"))
    library.sf_open.restype = ctypes.c_void_p
    info, read_mode = (ctypes.c_int * 8)(), 0x10
    file = ctypes.c_void_p(library.sf_open(bytes(path), read_mode, info))
    samples = np.zeros((most_frames, info[3]), np.float32)
    frames = library.sf_readf_float(file, ctypes.c_void_p(samples.ctypes.data),
                                    ctypes.c_int64(most_frames))
    library.sf_close(file)
    return samples[:frames]


def decibels(sound):
    return 10 * np.log10(np.mean(np.square(sound)) + 1e-12)


def likeness(sound, original):
    """The correlation of two spectrograms, which a vocoder keeps though it changes the wave."""
    def spectrogram(samples):
        frames = samples[:len(samples) // FRAME * FRAME].reshape(-1, FRAME) * np.hanning(FRAME)
        power = np.abs(np.fft.rfft(frames)[:, :80])**2
        return np.sqrt(power.reshape(len(frames), -1, 5).sum(axis=2)).ravel()
    return np.corrcoef(spectrogram(sound), spectrogram(original))[0, 1]
