"""Between the model's state and the contents of the core's registers and RAMs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.stores import Rows


def pack(automaton: AutomatonSpec, state: StageState) -> Rows:
    """The stores' contents for a state."""
    filled = 1 << automaton.symbol_bits
    rows = {
        "history": [0 if symbol < 0 else filled | symbol for symbol in state["history"].tolist()],
        "random": state["random"].tolist(),
        "threshold": state["threshold"].tolist(),
        "sweep": state["age_phase"].tolist() + state["age_row"].tolist(),
    }
    for k, weights in enumerate(np.split(state["weights"], np.cumsum(automaton.tap_rows)[:-1])):
        rows[f"tap{k}"] = _ram_words(automaton, weights)
    return rows


def unpack(automaton: AutomatonSpec, rows: Rows) -> StageState:
    """The state that the stores hold."""
    entries, filled = np.array(rows["history"], np.int32), 1 << automaton.symbol_bits
    age_phase, age_row = rows.get("sweep", (0, 0))
    taps = [_tap_weights(automaton, rows[f"tap{k}"]) for k in range(len(automaton.all_taps))]
    return {
        "weights": np.concatenate(taps),
        "threshold": np.array(rows["threshold"], np.int64),
        "history": np.where(entries & filled, entries ^ filled, np.int32(-1)),
        "random": np.array(rows["random"], np.int64),
        "age_phase": np.array([age_phase], np.int64),
        "age_row": np.array([age_row], np.int64),
    }


def _ram_words(automaton: AutomatonSpec, weights: NDArray[Any]) -> list[int]:
    slices, lanes = automaton.slices, automaton.lane_count
    padded = np.pad(weights, ((0, 0), (0, slices * lanes - automaton.columns)))
    words = padded.reshape(-1, slices, lanes).swapaxes(0, 1).reshape(-1, lanes, 1)
    bits = words >> np.arange(automaton.weight_bits, dtype=weights.dtype) & 1
    octets = np.packbits(bits.reshape(len(words), -1), axis=1, bitorder="little")
    return [int.from_bytes(word.tobytes(), "little") for word in octets]


def _tap_weights(automaton: AutomatonSpec, words: list[int]) -> NDArray[Any]:
    slices, lanes, width = automaton.slices, automaton.lane_count, automaton.weight_bits
    size = -(-lanes * width // 8)
    octets = np.frombuffer(b"".join(word.to_bytes(size, "little") for word in words), np.uint8)
    bits = np.unpackbits(octets.reshape(-1, size), axis=1, count=lanes * width, bitorder="little")
    powers = (1 << np.arange(width)).astype(np.min_scalar_type(automaton.weight_max))
    weights = bits.reshape(slices, -1, lanes, width) @ powers
    return weights.swapaxes(0, 1).reshape(-1, slices * lanes)[:, : automaton.columns]
