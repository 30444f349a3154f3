"""A state as the words that the register STATE_DATA reads and writes, from index 0 up.

This *memory image* has everything: what was learned, the histories, the random generator and a
folded network's wiring. Set `pause`, write 0 to `STATE_INDEX`, and read or write `STATE_WORDS`
words. The datasheet says where each store lies, for changing a single row. As a file, an image is
little-endian. To give a folded core another network, load the image of a spec that has the same
`SHAPE_HASH`.

The last two words are a stamp, "NCI1" and `SHAPE_HASH`. The core gives them when read and ignores
them when written, so it is software that checks them. `image --save` refuses an image with another
stamp, or with another folded network's wiring. An image of 0.1.0 has no stamp, so only its size and
values are checked.
"""

import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec import outputs, registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.state_file import state_of
from neurochip.host.first_image import first_plan, migrated

_STAMP = struct.Struct(f"<{registers.STAMP_WORDS}I")


def to_dump(plan: ChipPlan, state: State) -> NDArray[np.uint32]:
    """An image but for its stamp, with 0 wherever no store is."""
    dump = np.zeros(plan.state_map.size, np.uint32)
    dump[plan.state_map.addresses()] = plan.state_map.to_lanes(plan.pack(state))
    return dump


def from_dump(plan: ChipPlan, dump: NDArray[np.uint32]) -> State:
    return plan.unpack(plan.state_map.from_lanes(dump[plan.state_map.addresses()]))


def write_dump(
    path: PathLike, spec: Spec, state: State | PathLike | None = None, *, force: bool = False
) -> None:
    """Write the image of `state`, or of a blank one, as little-endian words."""
    plan, state = ChipPlan(spec), state_of(state, spec)
    dump = to_dump(plan, model_of(spec).state() if state is None else state)
    image = np.append(dump, registers.stamp_of(plan)).astype("<u4")
    outputs.write(path, image.tobytes(), spec.name, kind="image", force=force)


def read_dump(path: PathLike, spec: Spec) -> State:
    """The state in an image of this chip, or in one of release 0.1.0, which has no stamp."""
    with reading(path):
        plan, stamped = _plan_of(Path(path), spec)
        dump = np.fromfile(path, "<u4")
    try:
        found = from_dump(plan, dump)
        state = found if stamped else migrated(found, plan, spec)
        model_of(spec).restore(state)
    except (ValueError, OverflowError, LookupError):
        raise InputError(f"{path}: holds values that no state of this spec has") from None
    _check_constants(path, plan, dump, found)
    return state


def _plan_of(path: Path, spec: Spec) -> tuple[ChipPlan, bool]:
    """The plan by which this image is laid out, and whether it has a stamp."""
    plan, size = ChipPlan(spec), path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, size - _STAMP.size))
        magic, shape = _STAMP.unpack(file.read(_STAMP.size).rjust(_STAMP.size))
    stamped, own_shape = magic == registers.IMAGE_MAGIC, registers.stamp_of(plan)[1]
    if stamped and shape != own_shape:
        raise InputError(
            f"{path}: is another chip's memory image: its SHAPE_HASH is {shape:08x}, and that of "
            f"{spec.name} is {own_shape:08x}"
        )
    if not stamped and (first := first_plan(spec)) and size == 4 * first.state_map.size:
        return first, False
    if size != (wanted := 4 * plan.state_map.size + _STAMP.size):
        raise InputError(f"{path}: has {size:,} bytes, but an image of this spec has {wanted:,}")
    if not stamped:
        raise InputError(f"{path}: has no stamp at its end, so it is no state of this chip")
    return plan, True


def _check_constants(
    path: PathLike, plan: ChipPlan, dump: NDArray[np.uint32], state: State
) -> None:
    """Chips of one shape differ in what a state leaves out, such as a folded network's wiring."""
    found, own = plan.state_map.from_lanes(dump[plan.state_map.addresses()]), plan.pack(state)
    for region in plan.state_map.regions:
        stage, store = region.stage, region.store
        rows = list(own[stage][store.name])
        if not store.learned and rows == list(store.init) and rows != found[stage][store.name]:
            raise InputError(
                f"{path}: is the image of another chip of the same shape: it differs from "
                f"{plan.spec.name} in the {store.name} of its {stage}"
            )


def used_spans(plan: ChipPlan) -> list[range]:
    """The indices of each store's rows, padding within a row included."""
    return [
        range(region.base, region.base + (region.store.depth << region.lane_bits))
        for region in plan.state_map.regions
    ]
