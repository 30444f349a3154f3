"""The controller's plan."""

from neurochip.chip_spec.controller import contents
from neurochip.chip_spec.controller.base import AnyControllerSpec, Reason
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, levels

SCAN_GROUP = 16
"""How many bits of a spike vector are searched in a clock."""


def step_word(fed: Layout, controller: AnyControllerSpec) -> Layout:
    """What any controller takes for one step."""
    reward = "The reward since the last word, times reward_scale"
    return Layout(
        **fed,
        reward=Field(controller.reward_bits, reward, signed=True),
        start=Field(1, "The first word of an episode: no action led here"),
        end=Field(1, "The episode ended here: remember the outcome, and choose nothing"),
        learn=Field(1, "0 freezes all knowledge and stops exploring"),
    )


class ControllerPlan(StagePlan):
    """Image codes are the outputs that it is fed, then `nothing` (recognised), then `ended`.

    They come as a vector of `spikes`, or as a packet with a word for each `address`. A packet's
    other fields count in its `last` word, and the latency runs from there.
    """

    blocks = "Recognition", "Knowledge base", "Appraisal", "Choice"
    fixed_latency = False

    def __init__(self, stage: Stage[ControllerSpec], fed: Layout) -> None:
        self.controller = controller = stage.table
        self.fed, self.takes_packets = fed, "last" in fed
        self.addresses = stage.feed.addresses or () if stage.feed else ()
        self.nothing = len(stage.sources)
        self.ended = self.nothing + 1
        self.actions, self.slots = len(controller.actions), controller.images_at_once
        self.pairs = (self.nothing + 1) * self.actions
        self.innate = controller.innate_weights(stage.sources)
        self.law = controller.law_actions(stage.sources)
        self.holds = controller.hold > 1
        self.summary = f"adaptive controller of {self.nothing} images and {self.actions} actions"

        self.slot_bits, self.memory_bits = levels(self.slots), levels(controller.memory)
        self.image_bits, self.action_bits = levels(self.ended + 1), levels(self.actions)
        self.output_bits, self.count_bits = levels(controller.output_count), levels(self.slots + 1)
        self.pair_bits, self.weight_bits = levels(self.pairs), controller.weight_bits
        self.innate_bits = sum(map(abs, self.innate)).bit_length() + 1
        self.total_bits = self.weight_bits + self.slot_bits

        self.columns = {"action": list(controller.actions)}
        self._lay_out()
        self._time()
        super().__init__(stage, *self._stores(stage.random_start))

    def _lay_out(self) -> None:
        controller = self.controller
        self.word = step_word(self.fed, controller)
        reasons = ", ".join(f"{reason.value} {reason.name.lower()}" for reason in Reason)
        quality = f"The quality of this state, in sensed reward with {FRACTION_BITS} fraction bits"
        images = "The recognised images, repeated to fill the slots; one past the last is none"
        self.result = Layout(
            output=Field(
                self.output_bits, "What to apply to the plant: one of the outputs of the action"
            ),
            action=Field(self.action_bits, "The action that is in force"),
            reason=Field(levels(len(Reason)), reasons),
            quality=Field(self.weight_bits + 1, quality, signed=True),
            weighed=Field(self.count_bits, "How many images this decision weighed"),
            crowded=Field(
                1, "More images were recognised than images_at_once; the rest were left out"
            ),
            images=Field(self.image_bits, images, count=self.slots),
        )
        self.outcome = Layout(
            later=self.result["images"],
            gain=Field(controller.gain_bits, signed=True),
            gain_fraction=KEPT_FRACTION_BITS * self.holds,
            extra_steps=controller.step_bits,
        )
        self.running = Layout(
            random=32,
            cursor=levels(self.ended),
            held_steps=controller.hold.bit_length(),
            gain=self.outcome["gain"],
            action=self.action_bits,
            output=self.output_bits,
            held_count=self.count_bits,
            **({"gain_fraction": FRACTION_BITS} if self.holds else {}),
        )

    def _time(self) -> None:
        """The worst case: every record is full, and every image is recognised at once.

        A block's `cycles` run from the clock that starts it to the clock of its `done`.
        """
        controller, slots = self.controller, self.slots
        self.scan_groups = -(-self.nothing // SCAN_GROUP)
        scan = 0 if self.takes_packets else self.scan_groups + self.nothing
        self.recognition_cycles = scan + 1 + slots
        self.discount_cycles = len(controller.discount)
        self.gathering_cycles = self.discount_cycles + 1 if self.holds else 0
        self.survey_cycles = slots + 2
        stages = 7 + self.discount_cycles
        terms = controller.memory * slots
        self.appraisal_cycles = self.actions * (2 + terms) + stages

        sensing = self.recognition_cycles + self.gathering_cycles + 1
        remembering, weighing = 3, self.survey_cycles + 1 + self.appraisal_cycles
        self.latency_cycles = sensing + slots * (remembering + weighing) + 3
        look_ahead = controller.look_ahead * (1 + self.appraisal_cycles)
        self.clocks_per_tick = self.spacing_cycles = self.latency_cycles + look_ahead + 1
        self.sweep_cycles = self.pairs << self.memory_bits

    def _stores(self, random_start: int) -> list[Store]:
        blank = [self.controller.hope_weight % (1 << self.weight_bits)] * self.ended + [0]
        widths = [field.bits for field in self.running.values()]
        start = [random_start if name == "random" else 0 for name in self.running]
        return [
            RamStore("tries", self.memory_bits + 1, self.pairs, learned=True),
            RamStore("outcomes", self.outcome.size, self.pairs << self.memory_bits, learned=True),
            RamStore("weights", self.weight_bits, len(blank), init=blank, learned=True),
            RegisterStore("running", widths, list(self.running), init=start),
            RegisterStore("held_images", [self.image_bits] * self.slots),
        ]

    def pack(self, state: StageState) -> Rows:
        return contents.pack(self.outcome, self.running, self.weight_bits, state)

    def unpack(self, rows: Rows) -> StageState:
        return contents.unpack(self.outcome, self.running, self.weight_bits, self.actions, rows)
