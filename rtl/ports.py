"""A component's ports and payload fields, as its Verilog has them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from amaranth import Const, Value
from amaranth.lib import wiring

from neurochip.chip_spec.plan import Plan

_NOTES = {
    "clk": "Clock; everything happens on its rising edge",
    "rst": "Synchronous reset, active high; keeps what was learned",
    "i_payload": "Input word",
    "i_valid": "An input word is offered",
    "i_ready": "The offered word is taken in this clock",
    "o_payload": "Result word",
    "o_valid": "A result word is present, for this clock only",
    "forget": "Pulse while idle to erase what was learned",
    "idle": "Nothing is in flight and no RAM is being cleared",
    "config_word": "One row of the wiring, the profiles or the settings",
    "config_write": "Store config_word; only while idle",
}
_OUTPUTS = "i_ready", "o_payload", "o_valid", "idle"


@dataclass(frozen=True)
class Port:
    name: str
    is_input: bool
    width: int
    note: str = ""


@dataclass(frozen=True)
class PortField:
    """Bits `high` down to `low` of a payload port."""

    port: str
    name: str
    high: int
    low: int
    note: str


def signals_of(component: Any, notes: Mapping[str, str] = _NOTES) -> Iterator[tuple[Port, Value]]:
    """Each port that the signature declares, with its signal."""
    for path, member, value in component.signature.flatten(component):
        signal, name = Value.cast(value), "_".join(map(str, path))
        if not isinstance(signal, Const):
            yield Port(name, member.flow == wiring.In, len(signal), notes.get(name, "")), signal


def ports_of(plan: Plan) -> list[Port]:
    """Every port of a bare core with no state port."""
    widths = {"clk": 1, "rst": 1, "i_payload": plan.word.size, "i_valid": 1, "i_ready": 1}
    widths |= {"o_payload": plan.result.size, "o_valid": 1, "forget": 1, "idle": 1}
    if plan.config:
        widths |= {"config_word": plan.config.size, "config_write": 1}
    return [Port(name, name not in _OUTPUTS, width, _NOTES[name]) for name, width in widths.items()]


def fields_of(plan: Plan) -> Iterator[PortField]:
    """The fields of both payloads."""
    for port, layout in ("i_payload", plan.word), ("o_payload", plan.result):
        for name, field, low in layout.placed():
            note = field.note
            if field.count is not None and field.element_bits > 1:
                note += f" ({field.count} of {field.element_bits} bits{', signed' * field.signed})"
            elif field.signed:
                note += " (signed)"
            if field.bits:
                yield PortField(port, name, low + field.bits - 1, low, note)
