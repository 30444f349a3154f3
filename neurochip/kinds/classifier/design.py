"""From labelled examples to a spec. Each encoder has the design for its own kind of data."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from neurochip.chip_spec.classifier.spec import MAX_CLASSES
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.loading import parse
from neurochip.chip_spec.spec import Spec
from neurochip.flow.fit import fits_easily
from neurochip.formats.examples import Examples
from neurochip.formats.toml import commented_toml
from neurochip.toolchain.devices import DEFAULT_DEVICE, device_named

SPARE_CLASSES = 2
_ENCODERS = {"sound": "filterbank", "picture": "pixels", "series": "levels", "table": "levels"}

Tables = dict[str, Any]


@dataclass(frozen=True)
class Design:
    spec: Spec
    text: str
    """The spec as commented TOML."""


def design(
    examples: Examples, device: str = DEFAULT_DEVICE, seed: int = 0, name: str = "classifier"
) -> Design:
    """A blank chip for examples like these, which fits the device."""
    examples.labelled()
    device = device_named(device).name
    if len(examples.classes) > MAX_CLASSES:
        count = len(examples.classes)
        raise InputError(f"{examples.origin}: has {count:,} classes; the limit is {MAX_CLASSES:,}")
    # A bad name, seed or class is refused before the work.
    neuron = {"name": "any", "synapses": [{"from": "x0"}]}
    stub = {
        "network": {"inputs": 1, "neurons": [neuron]},
        "classifier": {"classes": examples.classes},
    }
    parse({"name": name, "seed": seed} | with_spares(stub), source="design")

    home = f"neurochip.kinds.encoder.{_ENCODERS[examples.modality]}.design:design"
    tables = with_spares(resolve_name(home)(examples, device, seed))
    opening = (
        f"A classifier that fits the {device}. It starts blank:\n\n"
        "  neurochip learn SPEC TRAINING --save learned.state\n"
        "  neurochip classify SPEC TEST --state learned.state"
    )
    comments = {"": opening, "classifier.capacity": "With room for classes still to come."}
    comments |= tables.pop("comments", {})
    tables = {"name": name, "seed": seed} | tables
    return Design(parse(tables), commented_toml(tables, comments))


def capacity_for(classes: int) -> int:
    return min(classes + SPARE_CLASSES, MAX_CLASSES)


def with_spares(tables: Tables) -> Tables:
    """The tables with spare classes, unless they state a `capacity` of their own."""
    classes = tables["classifier"]["classes"]
    usual = {"classes": classes, "capacity": capacity_for(len(classes))}
    return tables | {"classifier": usual | tables["classifier"]}


def fits(tables: Tables, device: str) -> bool:
    stages = {name: table for name, table in with_spares(tables).items() if name != "comments"}
    return fits_easily(parse({"name": "trial"} | stages), device)
