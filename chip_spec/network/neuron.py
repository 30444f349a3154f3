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
    """A window on a source's history, which is active while it holds a pulse."""

    source: Name = Field(alias="from")
    """The input or neuron that it reads."""
    delay: Annotated[int, whole(0, MAX_DELAY)] = 0
    """How many ticks ago the window ends."""
    stretch: Annotated[int, whole(1, MAX_STRETCH)] = 1
    """The window's length in ticks."""
    invert: StrictBool = False
    """Makes it active while the window holds no pulse, so that absence can be part of a pattern."""


class Sigmoid(Section):
    """A `need` that falls with the neuron's count N as end + (start − end) / (1 + exp((N −
    midpoint) / width)), rounded half up."""

    start: Annotated[int, whole(1, MAX_SYNAPSES)]
    """The need at the top of the curve. It may be left out, for every synapse."""
    end: Annotated[int, whole(1, MAX_SYNAPSES)]
    """The need that it falls to."""
    midpoint: Annotated[int, whole(0, MAX_COUNT // 2)]
    """The count at which it is half way down."""
    width: float = Field(default=1.0, ge=0.01, le=1000, strict=True)
    """How many counts the fall is spread over."""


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
    """Zhdanov's neuron. It counts its hits, and spikes on them once it is trained."""

    name: Name
    """Differs from that of every input and other neuron."""
    synapses: tuple[Synapse, ...] = Field(min_length=1, max_length=MAX_SYNAPSES)
    """What it reads."""
    need: tuple[Annotated[int, whole(1, MAX_SYNAPSES)], ...] = Field(
        default=None,
        validate_default=True,
        min_length=1,
        max_length=MAX_COUNT + 1,
    )
    """How many synapses must be active for a hit. Give one number, a sigmoid, or a list with an
    entry for each count, which never rises and whose last entry holds from there on. By default
    every synapse."""
    train_at: Annotated[int, whole(0, MAX_COUNT)] = 8
    """The count of hits from which it spikes. 0 makes an innate neuron, which need not learn."""
    on_fire: Literal["clear", "mask"] = "clear"
    """With `"clear"` a hit empties the windows, so one event counts once and fires once. With
    `"mask"` a spike only hides them for the next tick, so one event can count twice and fire on
    alternate ticks."""
    gate: Name | None = None
    """An input or neuron that lets a spike out only if it pulsed in the tick before. By default
    there is none."""
    output: Literal["spike", "formed"] = "spike"
    """With `"formed"` it spikes in every tick from when it is trained, hit or not, as far as its
    gate allows."""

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
