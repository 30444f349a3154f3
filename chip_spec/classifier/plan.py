"""The plan of a classifier.

A row of the weights RAM holds `lanes` weights of one class. A *walk* visits a class's rows, one a
clock: every slice of every part. An example ends with a walk for each class, to score it, then
two more if the label's weights must rise and its rival's fall. Clocks after a step of a walk:

    0  the row of features is addressed       4  the active weights are in registers
    2  the row of weights is addressed        5  a changed row is written
    3  both are at hand                       5 + `adding_cycles`  the score so far
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.classifier.spec import ClassifierSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import (
    Field,
    Layout,
    from_integers,
    from_payloads,
    levels,
    to_integers,
    to_payloads,
)

ADDRESSED, FOUND, WRITTEN = 2, 4, 5
DECIDING_CYCLES = 3
"""From the last class's score to the result."""


class ClassifierPlan(StagePlan):
    """A word a clock until one has `end`; that one holds the core for `example_cycles` at most."""

    blocks = "Features", "Weights", "Scores", "Ranking", "Error rule"
    fixed_latency = False
    stalls_on = ("end",)

    def __init__(self, stage: Stage[ClassifierSpec], fed: Layout) -> None:
        self.classifier = table = stage.table
        self.classes, self.parts = table.size, table.parts
        addresses = stage.feed.addresses if stage.feed else None
        self.takes_packets = addresses is not None
        self.places = list(addresses or range(len(stage.sources)))
        """For each neuron, its place among the slices of a part."""
        span = max(self.places) + 1
        self.lanes = min(table.lanes, span)
        if self.takes_packets:  # The low bits of an address pick its lane.
            self.lanes = 1 << min(table.lanes.bit_length() - 1, levels(span))
        self.slices = -(-span // self.lanes)
        self.walk_cycles = self.parts * self.slices
        self.weight_row = Layout(weights=Field(table.weight_bits, signed=True, count=self.lanes))
        rows = self.classes * self.walk_cycles
        super().__init__(
            stage,
            self._features(span),
            RamStore(
                "weights", self.weight_row.size, rows, learned=True, style=table.weight_memory
            ),
            RegisterStore("taught", [self.classes], learned=True),
        )
        self.summary = f"classifier of {self.classes} classes"
        self.class_bits = levels(self.classes)
        self.count_bits = (self.walk_cycles * self.lanes).bit_length()
        self.score_bits = table.weight_bits + levels(self.walk_cycles * self.lanes)
        self._lay_out(fed)

        self.adding_cycles = levels(self.lanes)
        self.scored_cycles = FOUND + self.adding_cycles + 1
        """From the last step of a walk to its class's score."""
        self.clearing_cycles = self.walk_cycles if self.takes_packets else self.parts
        self.latency_cycles = rows + self.scored_cycles + DECIDING_CYCLES
        settling = max(1, WRITTEN - self.clearing_cycles)
        correcting = 2 * self.walk_cycles + 1 + self.clearing_cycles + settling
        self.example_cycles = self.clocks_per_tick = self.latency_cycles + correcting + 1
        self.sweep_cycles = self.clearing_cycles + rows + WRITTEN + 2

    def _features(self, span: int) -> Store:
        """A row holds all that one word can mark: a whole part, or for packets a slice of one."""
        style = self.classifier.feature_memory
        if self.takes_packets:
            rows = (self.parts - 1 << levels(self.slices)) + self.slices
            return RamStore("features", self.lanes, rows, style=style)
        if self.parts == 1:
            return RegisterStore("features", [span])
        return RamStore("features", span, self.parts, style=style)

    def _lay_out(self, fed: Layout) -> None:
        note = f"The part of the example that these spikes lie in; {self.parts} or more for none"
        part = {"part": Field(self.parts.bit_length(), note)} if self.parts > 1 else {}
        self.word = Layout(
            **fed,
            **part,
            end=Field(1, "The last word of an example"),
            label=Field(self.class_bits, "With `end` and `learn`: the example's class"),
            learn=Field(1, "With `end`: 1 learns the example"),
        )
        self.result = Layout(
            predicted=Field(self.class_bits, "The taught class with the highest score"),
            lead=Field(self.score_bits, "By how much it beats the next; 0 if there is no other"),
            unsure=Field(1, f"The lead is below {self.classifier.unsure_below}, or none is named"),
            named=Field(1, "Some class has been taught, so `predicted` means something"),
            corrected=Field(1, "The example changes the weights, after this answer"),
            done=Field(1, "This result ends an example. If not, all of it is 0"),
        )
        spare = (f"spare {label}" for label in range(len(self.classifier.names), self.classes))
        self.columns = dict.fromkeys(("label", "predicted"), (*self.classifier.names, *spare))

    def circuit_key(self) -> str:
        """The names of classes are not in the circuit."""
        table = self.classifier.model_dump_json(exclude={"classes", "capacity"})
        return f"{table}{self.classes}"

    def pack(self, state: StageState) -> Rows:
        weights = self._in_slices(state["weights"]).reshape(self.classes, -1, self.lanes)
        rows = weights.swapaxes(0, 1).reshape(-1, self.lanes)
        store = self.stores["features"]
        features = self._in_slices(state["features"], self._feature_span).reshape(-1, store.width)
        return {
            "features": _integers(features[: store.depth]),
            "weights": to_integers(to_payloads(self.weight_row, {"weights": rows})),
            "taught": _integers(state["taught"][None]),
        }

    def unpack(self, rows: Rows) -> StageState:
        payloads = from_integers(rows["weights"], self.weight_row.size)
        weights = from_payloads(self.weight_row, payloads)["weights"].astype(np.int16)
        weights = weights.reshape(-1, self.classes, self.lanes).swapaxes(0, 1)
        features = _bits(rows["features"], self.stores["features"].width).ravel()
        features = np.pad(features, (0, self.parts * self._feature_span - len(features)))
        return {
            "weights": weights.reshape(self.classes, self.parts, -1)[..., self.places],
            "taught": _bits(rows["taught"], self.classes)[0],
            "features": features.reshape(self.parts, -1)[:, self.places],
        }

    @property
    def _feature_span(self) -> int:
        """The bits of the features' store from one part to the next."""
        return self.stores["features"].width << levels(self.slices) * self.takes_packets

    def _in_slices(self, by_neuron: NDArray[Any], span: int | None = None) -> NDArray[Any]:
        placed = np.zeros((*by_neuron.shape[:-1], span or self.slices * self.lanes), np.int16)
        placed[..., self.places] = by_neuron
        return placed


def _integers(bits: NDArray[Any]) -> list[int]:
    return to_integers(to_payloads(Layout(bits=Field(1, count=bits.shape[1])), {"bits": bits}))


def _bits(rows: list[int], width: int) -> NDArray[np.uint8]:
    bits: NDArray[np.uint8]
    [bits] = from_payloads(Layout(bits=Field(1, count=width)), from_integers(rows, width)).values()
    return bits
