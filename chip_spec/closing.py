"""The silence that closes an example. The Python calls, the C header and a board all send it."""

from typing import Any

from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.chip_spec.spec import Spec

SILENCE_KEYS = {"pause": "tail", "quiet": "rest"}
"""The flag of a silent word, and the encoder's key that says how many end an example."""
_LONGEST_SILENCE = 8192


def closing_encoder(spec: Spec) -> Any:
    """The encoder's table, with silence enough that no example reaches into the next."""
    table = spec.stages[0].table
    needed = settling_ticks(spec.network) - 1 if spec.classifier and spec.network else 0
    for key in SILENCE_KEYS.values():
        if getattr(table, key, needed) < needed:
            return table.replace(**{key: min(needed, _LONGEST_SILENCE)})
    return table
