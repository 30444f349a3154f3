"""The widths and word layouts of a controller, and its tables as logic."""

from collections import defaultdict
from collections.abc import Sequence

from amaranth import Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data
from amaranth.utils import exact_log2

from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, Reason
from neurochip.chip_spec.spec import Spec


class Sizes:
    """Image codes are the network's outputs, then `nothing` (recognised), then `ended`."""

    def __init__(self, spec: Spec) -> None:
        assert spec.controller is not None and spec.network is not None
        self.controller, self.network = controller, network = spec.controller, spec.network
        self.nothing = len(network.output_names)
        self.ended = self.nothing + 1
        self.actions, self.slots = len(controller.actions), controller.images_at_once
        self.pairs = (self.nothing + 1) * self.actions
        self.slot_bits, self.memory_bits = exact_log2(self.slots), exact_log2(controller.memory)
        self.innate = controller.innate_weights(network.output_names)
        self.law = controller.law_actions(network.output_names)

        self.image = Shape.cast(range(self.ended + 1))
        self.action = Shape.cast(range(self.actions))
        self.output = Shape.cast(range(controller.output_count))
        self.count = Shape.cast(range(self.slots + 1))
        self.reward, self.weight = signed(controller.reward_bits), signed(controller.weight_bits)
        self.holds = controller.hold > 1
        self.gain, self.extra_steps = signed(controller.gain_bits), Shape(controller.step_bits)
        self.quality = signed(controller.weight_bits + 1)
        self.images = data.ArrayLayout(self.image, self.slots)
        self.outcome = data.StructLayout(
            {
                "later": self.images,
                "gain": self.gain,
                "gain_fraction": KEPT_FRACTION_BITS * self.holds,
                "extra_steps": self.extra_steps,
            }
        )
        self.running = {
            "random": Shape(32),
            "cursor": Shape.cast(range(self.ended)),
            "held_steps": Shape.cast(range(controller.hold + 1)),
            "gain": self.gain,
            "action": self.action,
            "output": self.output,
            "held_count": self.count,
        }
        if self.holds:
            self.running["gain_fraction"] = Shape(FRACTION_BITS)
        pulses = data.ArrayLayout(1, len(network.inputs))
        self.word = data.StructLayout(
            {"pulses": pulses, "reward": self.reward, "start": 1, "end": 1, "learn": 1}
        )
        self.result = data.StructLayout(
            {
                "output": self.output,
                "action": self.action,
                "reason": range(len(Reason)),
                "quality": self.quality,
                "weighed": self.count,
                "crowded": 1,
                "images": self.images,
            }
        )

    def first_pair(self, image: Value) -> Value:
        """The row of (image, action 0): `image * actions`, by shifts and adds."""
        bits = range(self.actions.bit_length())
        first, *rest = (image.shift_left(bit) for bit in bits if self.actions >> bit & 1)
        return sum(rest, first)


def look_up(m: Module, table: Sequence[int], index: Value, default: int, name: str) -> Signal:
    """`table[index]`, or `default` past its end. Only entries that differ from it cost logic."""
    indices = defaultdict(list)
    for place, value in enumerate(table):
        if value != default:
            indices[value].append(place)
    low, high = min([*indices, default]), max([*indices, default, 1])
    found = Signal(range(low, high + 1), name=name)
    m.d.comb += found.eq(default)
    for value, places in indices.items():
        with m.If(index.matches(*places)):
            m.d.comb += found.eq(value)
    return found


def saturate(value: Value, shape: Shape) -> Value:
    """The nearest number to a signed `value` that the narrower signed `shape` holds."""
    top, limit = value[shape.width - 1 :], 1 << (shape.width - 1)
    return Mux(top.all() | ~top.any(), value, Mux(value[-1], -limit, limit - 1))
