"""A state as the words that the register STATE_DATA reads and writes, from index 0 up."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec import outputs
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import state_of


def to_dump(plan: ChipPlan, state: State) -> NDArray[np.uint32]:
    """STATE_WORDS words, with 0 wherever no store is."""
    dump = np.zeros(plan.state_map.size, np.uint32)
    dump[plan.state_map.addresses()] = plan.state_map.to_lanes(plan.pack(state))
    return dump


def from_dump(plan: ChipPlan, dump: NDArray[np.uint32]) -> State:
    return plan.unpack(plan.state_map.from_lanes(dump[plan.state_map.addresses()]))


def write_dump(
    path: PathLike, spec: Spec, state: State | PathLike | None = None, *, force: bool = False
) -> None:
    """Write `state`, or a blank one, as little-endian words."""
    state = state_of(state, spec)
    dump = to_dump(ChipPlan(spec), model_of(spec).state() if state is None else state)
    outputs.write(path, dump.astype("<u4").tobytes(), spec.name, kind="image", force=force)


def read_dump(path: PathLike, spec: Spec) -> State:
    """The state in a file of little-endian words."""
    plan = ChipPlan(spec)
    with reading(path):
        size, wanted = Path(path).stat().st_size, 4 * plan.state_map.size
        if size != wanted:
            raise InputError(
                f"{path}: has {size:,} bytes, but an image of this spec has {wanted:,}"
            )
        dump = np.fromfile(path, "<u4")
    try:
        state = from_dump(plan, dump)
        model_of(spec).restore(state)
    except (ValueError, OverflowError, LookupError):
        raise InputError(f"{path}: holds values that no state of this spec has") from None
    return state


def used_spans(plan: ChipPlan) -> list[range]:
    """The indices of each store's rows, padding within a row included."""
    return [
        range(region.base, region.base + (region.store.depth << region.lane_bits))
        for region in plan.state_map.regions
    ]
