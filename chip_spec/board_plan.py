"""The plan of a board that works alone: which bits its pins are, and its counts of clocks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

from neurochip.chip_spec.base import suggest
from neurochip.chip_spec.board import BoardSpec
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.closing import closing_encoder
from neurochip.chip_spec.encoder.pcm import PcmSpec
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.words import Layout, levels

RATE_TOLERANCE = 0.01
I2S_FRAME_BITS = 64
PDM_HZ, PDM_RANGE_HZ = 2e6, (1e6, 3.25e6)
SETTLE_MS = 256
"""A microphone's first sound is thrown away, while it wakes and its offset is found."""
BOUNCE_MS, GLOW_MS = 10, 100
STATUS = "busy", "listening", "ready"
MARKS = "start", "end"
"""Flags that count only in the first word after their pin becomes active."""

_HANDSHAKE_CYCLES = 8
_SOUND_FIELDS = "sample", "pause", "end"


@dataclass(frozen=True)
class Bits:
    """A field of a word, or one element of it."""

    field: str
    low: int
    width: int
    signed: bool = False


@dataclass(frozen=True)
class Output:
    """What one pin shows: a `bit` of the result, that `bits` have the `value`, that the neuron at
    `value` is in a `packet`, or the board's own `status` of the name `bits.field`."""

    pin: str
    kind: Literal["bit", "value", "packet", "status"]
    bits: Bits
    value: int = 0
    glows: bool = False
    """It is an LED for an event, which would otherwise be too short to see."""


@dataclass(frozen=True)
class Timing:
    """Counts of a clock of `clock_hz`. `divider` gives a tick, or a microphone's clock, of which
    `decimation` give a sample."""

    clock_hz: float
    divider: int = 1
    decimation: int = 1

    @property
    def word_clocks(self) -> int:
        return self.divider * self.decimation

    def clocks(self, milliseconds: float) -> int:
        return max(2, round(self.clock_hz * milliseconds / 1000))


class BoardPlan:
    """The `[board]` table of a chip, with every name resolved or refused."""

    def __init__(self, chip: ChipPlan) -> None:
        self.chip, self.table = chip, chip.spec.board or BoardSpec()
        table, encoder = self.table, chip.spec.encoder
        self.microphone = microphone = table.microphone
        self.classifies = chip.spec.classifier is not None
        self.gated = self.classifies and microphone is not None
        """The board has to find where each word starts and ends."""
        self.rate: float | None = table.tick_hz
        """Words a second, unless a pin sets the pace."""
        self.tick_samples, self.tail = 1, 0
        if microphone:
            if not isinstance(encoder, PcmSpec):
                _refuse("microphone", 'needs an [encoder] of type "filterbank" or "crossings"')
            self.rate, self.tick_samples = encoder.rate, encoder.tick_samples
            self.tail = closing_encoder(chip.spec).tail
            if microphone.listen and not self.gated:
                _refuse("microphone.listen", "needs a [classifier]; others listen all the time")

        self.inputs = self._inputs()
        self.lessons = {self._label(name): pin for name, pin in table.teach.items()}
        self.outputs = [one for key, pins in table.outputs.items() for one in self._show(key, pins)]
        self._check_classifier()

        tied = (pin for pins in self.inputs.values() if isinstance(pins, tuple) for pin in pins)
        others = (table.tick, *((microphone.listen, microphone.data) if microphone else ()))
        self.input_pins = list(dict.fromkeys(filter(None, (*tied, *table.teach.values(), *others))))
        """The bits of the design's port `inputs`. Each is 1 while its pin is active."""
        driven = (microphone.clock, microphone.select) if microphone else ()
        self.output_pins = [*(output.pin for output in self.outputs), *filter(None, driven)]
        """The same for `outputs`."""
        serial = filter(None, (table.rx, table.tx))
        plain = [pin.lstrip("!") for pin in (*self.input_pins, *self.output_pins, *serial)]
        if twice := [pin for pin in plain if plain.count(pin) > 1]:
            raise InputError(f"board: the pin {twice[0]} is used twice")

    def samples(self, milliseconds: float) -> int:
        assert self.rate
        return max(1, round(self.rate * milliseconds / 1000))

    @property
    def ring_depth(self) -> int:
        """Samples wait out the hang time, and meanwhile the core may be busy with a tick."""
        assert self.microphone
        return 1 << levels(self.samples(self.microphone.hang_ms) + 2 * self.tick_samples + 4)

    @property
    def clocks_needed(self) -> int:
        """For each word, lest one be lost. The gate's RAM evens out the cost of a tick."""
        chip = self.chip
        if not self.gated:
            answer = chip.latency_cycles + chip.packet_words
            return max(chip.clocks_per_tick, answer) + _HANDSHAKE_CYCLES
        sample, tick = (
            chip.stages[name].latency_cycles + chip.stages[name].clocks_per_tick
            for name in ("encoder", "network")
        )
        return sample + math.ceil(tick / self.tick_samples) + 2 * _HANDSHAKE_CYCLES

    def timing(self, clock_hz: float) -> Timing:
        """The dividers at this clock, unless it is too slow or gives the wrong rate."""
        if not self.rate:
            return Timing(clock_hz)
        clock, period = f"a clock of {clock_hz / 1e6:g} MHz", clock_hz / self.rate
        if not self.microphone:
            timing = Timing(clock_hz, max(1, round(period)))
        elif self.microphone.type == "i2s":
            timing = Timing(clock_hz, max(2, round(period / I2S_FRAME_BITS)), I2S_FRAME_BITS)
        else:
            divider = max(2, round(clock_hz / PDM_HZ))
            timing = Timing(clock_hz, divider, max(16, round(period / divider)))
            if not PDM_RANGE_HZ[0] <= clock_hz / divider <= PDM_RANGE_HZ[1]:
                raise InputError(f"{clock} cannot give a PDM microphone 1 to 3.25 MHz")
        if timing.word_clocks < self.clocks_needed:
            raise InputError(
                f"{clock} is too slow for {self.rate:,g} words a second: the core needs "
                f"{self.clocks_needed:,} clocks for each, or "
                f"{self.clocks_needed * self.rate / 1e6:.3g} MHz"
            )
        if abs(period / timing.word_clocks - 1) > RATE_TOLERANCE:
            raise InputError(
                f"{clock} gives {clock_hz / timing.word_clocks:,.5g} words a second, which is "
                f"over {RATE_TOLERANCE:.0%} from {self.rate:,g}"
            )
        return timing

    def _inputs(self) -> dict[Bits, tuple[str, ...] | int]:
        known = self._names(self.chip.word, "pulses")
        if self.microphone:
            known = {name: bits for name, bits in known.items() if bits.field not in _SOUND_FIELDS}
        inputs: dict[Bits, tuple[str, ...] | int] = {}
        for name, source in self.table.inputs.items():
            key = f"inputs.{name}"
            if (bits := known.get(name)) is None:
                _refuse(key, f"the chip has no such input; {suggest(name, known)}")
            if bits in inputs:
                _refuse(key, "is tied twice")
            least = -(1 << bits.width - 1) if bits.signed else 0
            if isinstance(source, int) and not 0 <= source - least < 1 << bits.width:
                _refuse(key, f"must be from {least:,} to {least + (1 << bits.width) - 1:,}")
            if isinstance(source, tuple) and len(source) > bits.width:
                _refuse(key, f"has {len(source)} pins for {bits.width} bits")
            inputs[bits] = source
        return inputs

    def _label(self, name: str) -> int:
        if not self.classifies:
            _refuse("teach", "needs a [classifier]; to teach others, tie `learn` in [board.inputs]")
        labels = self._values("label", self.chip.spec.classifier.size)  # type: ignore[union-attr]
        if name not in labels:
            _refuse(f"teach.{name}", f"is no class; {suggest(name, labels)}")
        return labels[name]

    def _show(self, name: str, pins: Sequence[str]) -> list[Output]:
        key, glows = f"outputs.{name}", pins[0].lstrip("!").startswith("led")
        kind, bits, value = self._find_output(name)
        width = bits.width if kind == "bit" else 1
        if len(pins) > width:
            _refuse(key, f"has {len(pins)} pins for {width} bits")
        if kind == "bit":
            glows &= width == 1 and not self.classifies and bits.field != "action"
            return [Output(pin, kind, bits, bit, glows) for bit, pin in enumerate(pins)]
        return [Output(pins[0], kind, bits, value, glows and kind == "packet")]

    def _find_output(
        self, name: str
    ) -> tuple[Literal["bit", "value", "packet", "status"], Bits, int]:
        """The user's own names, of neurons and classes, come before those of fields."""
        result, gives = self.chip.result, self.chip.last.stage.table.gives()
        fields = self._names(result, "spikes")
        if "address" in result:
            neurons = dict(zip(gives.names, gives.addresses or (), strict=True))
            if name in neurons:
                return "packet", fields["address"], neurons[name]
            fields, known = {}, list(neurons)
        elif classifier := self.chip.spec.classifier:
            if name in (classes := self._values("predicted", classifier.size)):
                return "value", fields["predicted"], classes[name]
            known = list(classes)
        else:
            known = []
        if name in fields:
            return "bit", fields[name], 0
        field, _, value = name.partition(".")
        if field in fields and fields[field].width <= 16 and not fields[field].signed:
            if value in (values := self._values(field, 1 << fields[field].width)):
                return "value", fields[field], values[value]
            _refuse(f"outputs.{name}", f"{field} has no such value; {suggest(value, values)}")
        if name in STATUS:
            return "status", Bits(name, 0, 1), 0
        choices = suggest(name, [*known, *fields, *STATUS])
        _refuse(f"outputs.{name}", f"the chip has no such output; {choices}")

    def _names(self, layout: Layout, bare: str) -> dict[str, Bits]:
        """Each field, and each element as `field.name`. Those of `bare` need no prefix."""
        names, own = {}, {}
        for name, field, low in layout.placed():
            if field.count is None:
                names[name] = Bits(name, low, field.bits, field.signed)
            elements = self._values(name, field.count or 0)
            for element, index in elements.items():
                bits = Bits(
                    name, low + index * field.element_bits, field.element_bits, field.signed
                )
                names[f"{name}.{element}"] = bits
                if name == bare and element in self.chip.columns.get(name, ()):
                    own[element] = bits
        return {name: bits for name, bits in (own | names | own).items() if bits.width}

    def _values(self, field: str, count: int) -> dict[str, int]:
        """A field's elements or values, by name where they have one, and otherwise by number."""
        columns = self.chip.columns
        names = columns.get(field, columns.get("symbol", ()) if field == "predicted" else ())
        named = {str(name): index for index, name in enumerate(names[:count])}
        return named | {str(n): n for n in range(len(named), count) if str(n) not in named}

    def _check_classifier(self) -> None:
        if not (self.classifies and self.table.works_alone):
            return
        tied = {bits.field for bits, source in self.inputs.items() if source}
        if not self.gated and "end" not in tied:
            _refuse("inputs.end", "is required: a classifier answers when an example ends")
        if "learn" in tied and "label" not in tied:
            _refuse("inputs.learn", "needs `label` too; or give each class a pin in [board.teach]")


def _refuse(key: str, problem: str) -> NoReturn:
    raise InputError(f"board.{key}: {problem}")
