"""A network's spec as TOML that a person can read and edit."""

from collections import Counter
from pathlib import Path
from typing import Any

import tomli_w

from neurochip.chip_spec import outputs
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec


def write_spec(spec: Spec, path: PathLike, *, force: bool = False) -> Path:
    """Write `spec` with plain neurons, so that `load` gives it back."""
    network = spec.table(NetworkSpec)
    table = spec.as_tables()
    # What people edit most stands in the file even where it has the default value.
    usual = Counter(neuron.train_at for neuron in network.neurons).most_common(1)[0][0]
    table["network"] |= {"leak_period": network.leak_period, "defaults": {"train_at": usual}}
    if network.sound:
        table["network"]["sound"] = network.sound.model_dump(exclude_none=True)
    neurons = table["network"].pop("neurons")
    parts = [tomli_w.dumps(table)]
    for neuron, written in zip(network.neurons, neurons, strict=True):
        synapses = "".join(f"  {{ {_inline(synapse)} }},\n" for synapse in written.pop("synapses"))
        written["train_at"] = neuron.train_at
        implied = {"train_at": usual, "need": (len(neuron.synapses),)}
        keys = {key: value for key, value in written.items() if implied.get(key) != value}
        parts.append(f"[[network.neurons]]\n{tomli_w.dumps(keys)}synapses = [\n{synapses}]\n")
    return outputs.write(path, "\n".join(parts), spec.name, kind="spec", force=force)


def _inline(table: dict[str, Any]) -> str:
    return tomli_w.dumps(table).strip().replace("\n", ", ")
