"""One neuron: its synapses, the inputs that it needs as it learns, and what a hit does."""

from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, ValidationInfo, field_validator

from neurochip.chip_spec.base import Name, Section, whole

MAX_DELAY = 4095
MAX_STRETCH = 1024
MAX_SYNAPSES = 256
MAX_COUNT = 65535


class Synapse(Section):
    """A window on a source's history: `stretch` ticks long, ending `delay` ticks ago."""

    source: Name = Field(alias="from")
    delay: Annotated[int, whole(0, MAX_DELAY)] = 0
    stretch: Annotated[int, whole(1, MAX_STRETCH)] = 1
    invert: StrictBool = False


class Sigmoid(Section):
    """A `need` table by parameters: it falls from `start` to `end` around count `midpoint`."""

    start: Annotated[int, whole(1, MAX_SYNAPSES)]
    end: Annotated[int, whole(1, MAX_SYNAPSES)]
    midpoint: Annotated[int, whole(0, MAX_COUNT // 2)]
    width: float = Field(default=1.0, ge=0.01, le=1000, strict=True)


@cache
def _tabulate(sigmoid: Sigmoid) -> tuple[int, ...]:
    """Decimal's `exp` is correctly rounded, so the table is the same on every platform."""
    if sigmoid.end > sigmoid.start:
        raise ValueError(f"end ({sigmoid.end}) must not exceed start ({sigmoid.start})")
    table: list[int] = []
    with localcontext(Context(prec=20, Emin=-(10**7))):
        while not table or table[-1] != sigmoid.end:
            exponent = (len(table) - sigmoid.midpoint) / Decimal(repr(sigmoid.width))
            need = sigmoid.end + (sigmoid.start - sigmoid.end) / (1 + exponent.exp())
            table.append(int(need.to_integral_value(ROUND_HALF_UP)))
    return tuple(table)


class Neuron(Section):
    """Zhdanov's neuron."""

    name: Name
    synapses: tuple[Synapse, ...] = Field(min_length=1, max_length=MAX_SYNAPSES)
    need: tuple[Annotated[int, whole(1, MAX_SYNAPSES)], ...] = Field(
        default=None,
        validate_default=True,
        min_length=1,
        max_length=MAX_COUNT + 1,
    )
    train_at: Annotated[int, whole(0, MAX_COUNT)] = 8
    on_fire: Literal["clear", "mask"] = "clear"
    gate: Name | None = None
    output: Literal["spike", "formed"] = "spike"

    @field_validator("need", mode="before")
    @classmethod
    def _as_table(cls, need: Any, info: ValidationInfo) -> Any:
        every_synapse = len(info.data.get("synapses", ())) or 1
        if need is None:
            return (every_synapse,)
        if isinstance(need, dict):
            return _tabulate(Sigmoid.model_validate({"start": every_synapse} | need))
        return (need,) if isinstance(need, int) else need

    @field_validator("need")
    @classmethod
    def _falls(cls, need: tuple[int, ...], info: ValidationInfo) -> tuple[int, ...]:
        if any(later > earlier for earlier, later in pairwise(need)):
            raise ValueError("must not rise from one entry to the next")
        if (synapses := info.data.get("synapses")) and need[0] > len(synapses):
            raise ValueError(f"entries must be from 1 to {len(synapses)}, the number of synapses")
        return need

    @property
    def count_max(self) -> int:
        """Where the count saturates: past this nothing about the neuron changes."""
        return max(self.train_at, len(self.need) - 1)

    @property
    def recovery(self) -> int:
        """For how many ticks firing (`mask`) or a hit (`clear`) still bears on the windows."""
        return 1 if self.on_fire == "mask" else max(s.stretch for s in self.synapses) - 1
