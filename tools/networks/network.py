#!/usr/bin/env python3
"""Trains the network of src/dsp/network.c on saved scenes, and prints its weights as C.

Arrays are channels by bands and streams. Each layer stacks what it saw on the way forward, and
takes it off again on the way back. For a network this small that is several times as fast as a
framework.
"""
import argparse
import sys
import textwrap
from pathlib import Path
from typing import Any, Iterator

import numpy as np

BANDS, CHANNELS, SUMMARY, EXCHANGED = 48, 24, 32, 3
WEIGHT_UNIT = 1 / 64
STREAMS, STEPS = 16, 32  # of a batch
LEARNING_RATE = 0.008
LOUDNESS = 0.3  # the power of the amplitude by which errors are judged
SPEAKING = 0.04  # a voice's amplitude, as a share of its mean

Array = Any
dice = np.random.default_rng(1)


def orthogonalised(matrix: Array) -> Array:
    """Newton and Schulz's iteration, with the coefficients of Jordan's optimiser, Muon."""
    x = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(5):
        square = x @ x.T
        x = 3.4445 * x + (2.0315 * square @ square - 4.775 * square) @ x
    return x


class Weights:
    def __init__(self, rows: int, columns: int) -> None:
        self.values = (dice.uniform(-1, 1, (rows, columns)) / columns ** 0.5).astype(np.float32)
        self.gradient, self.momentum = np.zeros((2, rows, columns), np.float32)

    def learn(self, rate: float) -> None:
        self.momentum = 0.95 * self.momentum + self.gradient
        direction = orthogonalised(self.gradient + 0.95 * self.momentum)
        self.values -= rate * (0.2 * max(direction.shape) ** 0.5 * direction + 0.02 * self.values)
        self.values.clip(-127 * WEIGHT_UNIT, 127 * WEIGHT_UNIT, out=self.values)
        self.gradient[:] = 0


class Linear(Weights):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(outputs, 1 + inputs)
        self.seen: list[Array] = []

    def forward(self, *parts: Array) -> Array:
        self.seen.append(np.concatenate([np.ones_like(parts[0][:1]), *parts]))
        return self.values @ self.seen[-1]

    def backward(self, slope: Array) -> Array:
        self.gradient += slope @ self.seen.pop().T
        return np.dot(self.values[:, 1:].T, slope)


class Convolution(Linear):
    """Sees each band with its neighbours."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(3 * inputs, outputs)

    def forward(self, *parts: Array) -> Array:
        padded = np.zeros((len(parts[0]), (BANDS + 2) * STREAMS), np.float32)
        padded[:, STREAMS:-STREAMS] = parts[0]
        return super().forward(padded[:, :-2 * STREAMS], parts[0], padded[:, 2 * STREAMS:])

    def backward(self, slope: Array) -> Array:
        below, same, above = super().backward(slope).reshape(3, -1, BANDS * STREAMS)
        same[:, :-STREAMS] += below[:, STREAMS:]
        same[:, STREAMS:] += above[:, :-STREAMS]
        return same


class Lstm(Linear):
    def __init__(self, inputs: int, size: int, width: int) -> None:
        super().__init__(inputs + size, 4 * size)
        self.output, self.cell = np.zeros((2, size, width), np.float32)
        self.output_slope, self.cell_slope = 0, 0
        self.states: list[tuple[Array, Array, Array]] = []

    def keep_only(self, streams: Array) -> None:
        """Begins a batch. Slopes do not reach back into the last."""
        kept = np.resize(streams, self.cell.shape[1])
        self.output, self.cell = self.output * kept, self.cell * kept
        self.output_slope, self.cell_slope = 0, 0

    def forward(self, *parts: Array) -> Array:
        gates = super().forward(*parts, self.output).reshape(4, *self.cell.shape)
        for gate in gates[:2], gates[3]:
            logistic(gate)
        np.tanh(gates[2], out=gates[2])
        before, self.cell = self.cell, gates[1] * self.cell + gates[0] * gates[2]
        squashed = np.tanh(self.cell)
        self.states.append((gates, before, squashed))
        self.output = gates[3] * squashed
        return self.output

    def backward(self, slope: Array) -> Array:
        gates, before, squashed = self.states.pop()
        entry, forget, news, leave = gates
        of_output = (slope + self.output_slope) * leave
        of_cell = self.cell_slope + of_output * (1 - squashed * squashed)
        of_news, self.cell_slope = of_cell * entry, of_cell * forget
        np.multiply(of_news * news, 1 - entry, out=entry)
        np.multiply(self.cell_slope * before, 1 - forget, out=forget)
        np.multiply(of_news, 1 - news * news, out=news)
        np.multiply(of_output * squashed, 1 - leave, out=leave)
        of_inputs = super().backward(gates.reshape(-1, gates.shape[2]))
        self.output_slope = of_inputs[-len(before):]
        return of_inputs[:-len(before)]


def logistic(values: Array) -> Array:
    """In place."""
    values *= 0.5
    np.tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


class Network:
    def __init__(self, features: int) -> None:
        self.first = Convolution(features, CHANNELS)
        self.position = Weights(CHANNELS, BANDS)
        self.second = Convolution(CHANNELS, CHANNELS)
        self.squeeze = Linear(CHANNELS, EXCHANGED)
        self.gather = Linear(EXCHANGED * BANDS, SUMMARY)
        self.summary = Lstm(SUMMARY, SUMMARY, STREAMS)
        self.scatter = Linear(SUMMARY, EXCHANGED * BANDS)
        self.band = Lstm(CHANNELS + EXCHANGED, CHANNELS, BANDS * STREAMS)
        self.gain = Convolution(CHANNELS, 1)
        self.speech = Linear(SUMMARY, 1)
        self.layers = list(vars(self).values())  # in the order of their use
        self.passed: list[Array] = []

    def rectify(self, values: Array) -> Array:
        self.passed.append(values > 0)
        return np.maximum(values, 0, out=values)

    def forward(self, features: Array) -> tuple[Array, Array]:
        """The logits of the gains and of speech."""
        first = self.first.forward(features) + self.position.values.repeat(STREAMS, 1)
        encoded = self.rectify(self.second.forward(self.rectify(first)))
        gathered = self.gather.forward(self.squeeze.forward(encoded).reshape(-1, STREAMS))
        summary = self.summary.forward(self.rectify(gathered))
        bands = self.band.forward(encoded, self.scatter.forward(summary).reshape(EXCHANGED, -1))
        return 4 * self.gain.forward(bands), 2 * self.speech.forward(summary)

    def backward(self, of_gain: Array, of_speech: Array) -> None:
        of_both = self.band.backward(self.gain.backward(4 * of_gain))
        of_summary = self.scatter.backward(of_both[CHANNELS:].reshape(-1, STREAMS))
        of_summary += self.speech.backward(2 * of_speech)
        of_squeezed = self.gather.backward(self.summary.backward(of_summary) * self.passed.pop())
        of_encoded = of_both[:CHANNELS] + self.squeeze.backward(of_squeezed.reshape(EXCHANGED, -1))
        of_first = self.second.backward(of_encoded * self.passed.pop()) * self.passed.pop()
        self.position.gradient += of_first.reshape(-1, BANDS, STREAMS) @ np.ones(STREAMS, "f")
        self.first.backward(of_first)


def judge(gain: Array, speech: Array, batch: Array) -> tuple[float, Array, Array]:
    """The loss, and its slopes against both logits. It is the error in each band's loudness, with
    more weight on the worst steps, as a listener gives it, and the cross-entropy of speech."""
    heard, voice = batch[:, 0], np.minimum(batch[:, 1], batch[:, 0])
    share = 1 / (1 + np.exp(-gain.reshape(heard.shape).clip(-40, 40)))
    kept = (share * heard) ** LOUDNESS
    miss = kept - voice ** LOUDNESS
    error = (miss ** 2).mean(1, keepdims=True)
    worst = np.sqrt((error ** 2).mean())
    of_gain = (100 + 30 * error / worst) * 2 * miss / miss.size * LOUDNESS * kept * (1 - share)

    is_speaking = (batch[:, 1] ** 2).sum(1, keepdims=True) > SPEAKING ** 2
    doubt = np.logaddexp(0, np.where(is_speaking, -speech, speech)).mean()
    of_speech = 0.2 * (logistic(speech) - is_speaking) / speech.size
    return 100 * error.mean() + 30 * worst + 0.2 * doubt, of_gain.reshape(gain.shape), of_speech


def batches(scenes: Array) -> Iterator[tuple[Array, Array]]:
    """Each stream runs on from batch to batch, but now and then starts afresh elsewhere."""
    starts = np.full(STREAMS, len(scenes))
    while True:
        goes_on = (dice.random(STREAMS) > 0.08) & (starts + STEPS <= len(scenes))
        starts = np.where(goes_on, starts, dice.integers(len(scenes) - STEPS, size=STREAMS))
        batch = scenes[starts + np.arange(STEPS)[:, None]].transpose(0, 2, 3, 1)
        yield batch.astype(np.float32, order="C"), goes_on
        starts += STEPS


def find_gradient(network: Network, batch: Array) -> float:
    logits = [network.forward(step[2:].reshape(-1, BANDS * STREAMS)) for step in batch]
    gain, speech = map(np.stack, zip(*logits))
    loss, of_gain, of_speech = judge(gain, speech, batch)
    for slopes in zip(of_gain[::-1], of_speech[::-1]):
        network.backward(*slopes)
    return loss


def train(network: Network, scenes: Array, rounds: int) -> None:
    losses = []
    for done, (batch, goes_on) in zip(range(rounds), batches(scenes)):
        network.band.keep_only(goes_on)
        network.summary.keep_only(goes_on)
        losses.append(find_gradient(network, batch))
        for layer in network.layers:
            layer.learn(LEARNING_RATE * min((done + 1) / 50, 1, 1.2 * (1 - done / rounds)))
        if len(losses) % 250 == 0:
            print(f"round {len(losses)}: loss {np.mean(losses[-250:]):.4f}", file=sys.stderr)


def as_c(network: Network, kind: str) -> str:
    weights = np.concatenate([layer.values.ravel() for layer in network.layers])
    numbers = "".join(f"{weight}, " for weight in np.rint(weights / WEIGHT_UNIT).astype(int))
    lines = "".join(f"\t{line.replace(' ', '')}\n" for line in textwrap.wrap(numbers, 118))
    return ("/* Made by tools/networks/train.sh. NOTICE credits the voices. */\n"
            '#include "dsp/network.h"\n\n/* clang-format off */\n'
            f"const int8_t sv_{kind}_weights[] = {{\n{lines}}};\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["noise", "echo"])
    parser.add_argument("rounds", type=int)
    parser.add_argument("scenes", type=Path, help="from scenes.py")
    chosen = parser.parse_args()
    saved = np.load(chosen.scenes)
    trained = Network(saved.shape[1] - 2)
    train(trained, saved, chosen.rounds)
    print(as_c(trained, chosen.kind), end="")
