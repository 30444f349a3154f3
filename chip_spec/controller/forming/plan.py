"""The forming controller's plan."""

import numpy as np

from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.controller.forming.spec import MAX_STRENGTH, FormingSpec
from neurochip.chip_spec.controller.plan import step_word
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows
from neurochip.chip_spec.words import (
    Field,
    Layout,
    from_integers,
    from_payloads,
    levels,
    to_integers,
    to_payloads,
)

SCAN_CYCLES = 9
"""From the start of a scan to its first grid's row."""
CHANGE_CYCLES, WRITE_CYCLES = 2, 4
"""From a row's address to the clock that adds a change to it, and to the clock that writes it."""
JUDGING_CYCLES = 5
"""From the best total to the clock that fixes the changes."""
_REGISTERS = "census", "counts", "running"


class FormingPlan(StagePlan):
    """A step is one decision and then a fixed number of visits to remembered steps.

    Each runs to a timetable, in clocks from the start of its first scan. A visit scans the grids
    twice, to total the promises and to change them, and the next begins while that one drains.
    """

    blocks = "Grids", "Images", "Ranking", "Experience", "Critic"

    def __init__(self, stage: Stage[FormingSpec], fed: Layout) -> None:
        self.controller = controller = stage.table
        self.regions = controller.regions(stage.feed)
        self.actions, self.grids = len(controller.actions), len(self.regions)
        self.level_bits = [levels(count) for count in (stage.feed and stage.feed.levels) or ()]
        self.key_bits = max(1, *(region.cell_bits - region.place_bits for region in self.regions))
        self.summary = (
            f"adaptive controller of {self.actions} actions that forms up to "
            f"{controller.places} images out of {controller.candidates}"
        )
        self.columns = {"action": list(controller.actions)}
        self._lay_out(fed)
        self._time()
        counts = {
            "newest": levels(controller.experience),
            "age": controller.greatest_age.bit_length(),
        }
        super().__init__(
            stage,
            RamStore("images", self.place.size, controller.places, learned=True),
            RamStore("experience", self.record.size, controller.experience, learned=True),
            RegisterStore("census", [self.result["formed"].bits], ["formed"], learned=True),
            RegisterStore("counts", list(counts.values()), list(counts), learned=True),
            RegisterStore("running", [32, 1], ["random", "linked"], init=[stage.random_start, 0]),
        )

    def _lay_out(self, fed: Layout) -> None:
        controller = self.controller
        self.word = step_word(fed, controller)
        quality = "The highest total promise here, in sensed reward"
        self.result = Layout(
            output=Field(levels(controller.output_count), "What to apply to the plant"),
            action=Field(levels(self.actions), "The action that it stands for"),
            reason=Field(levels(len(Reason)), "1 weighed, 2 random, 4 ended"),
            quality=Field(controller.total_bits, quality, signed=True),
            recognised=Field(self.grids.bit_length(), "How many formed images are present"),
            formed=Field(controller.places.bit_length(), "How many images have a place"),
        )
        self.place = Layout(
            promises=Field(controller.promise_bits, signed=True, count=self.actions),
            key=self.key_bits,
            strength=MAX_STRENGTH.bit_length(),
            established=1,
        )
        self.record = Layout(
            **{f"level_{sensor}": bits for sensor, bits in enumerate(self.level_bits)},
            action=self.result["action"],
            reward=self.word["reward"],
            follows=1,
            end=1,
        )

    def _time(self) -> None:
        controller = self.controller
        self.ranked_at = SCAN_CYCLES + self.grids - 1 + WRITE_CYCLES + levels(self.actions)
        self.answer_at = self.ranked_at + 1
        self.decision_cycles = self.answer_at + 2  # So that its record can be read back.
        self.judged_at = self.ranked_at + JUDGING_CYCLES
        self.change_at = self.judged_at + 1 - CHANGE_CYCLES - SCAN_CYCLES
        self.visit_cycles = max(self.change_at + self.grids, self.judged_at + 1)
        self.drain_cycles = SCAN_CYCLES + WRITE_CYCLES

        self.latency_cycles = self.answer_at + 1
        replaying = controller.replays * controller.replay_steps * self.visit_cycles
        self.spacing_cycles = self.decision_cycles + 1
        self.clocks_per_tick = self.spacing_cycles + replaying + self.drain_cycles
        self.sweep_cycles = max(controller.places, controller.experience)

    def pack(self, state: StageState) -> Rows:
        fields = state | {f"level_{n}": column for n, column in enumerate(state["levels"].T)}
        return {
            "images": to_integers(to_payloads(self.place, fields)),
            "experience": to_integers(to_payloads(self.record, fields)),
        } | {
            store: [int(state[name][0]) for name in self.registers(store).labels]
            for store in _REGISTERS
        }

    def unpack(self, rows: Rows) -> StageState:
        state: StageState = {}
        for store, layout in ("images", self.place), ("experience", self.record):
            state |= from_payloads(layout, from_integers(rows[store], layout.size))
        columns = [state.pop(f"level_{sensor}") for sensor in range(len(self.level_bits))]
        for store in _REGISTERS:
            named = zip(self.registers(store).labels, rows[store], strict=True)
            state |= {name: np.array([value], np.int64) for name, value in named}
        return state | {"levels": np.stack(columns, axis=1)}
