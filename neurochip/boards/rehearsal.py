"""A virtual board on its own, with files of sound."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neurochip.chip_spec.board_plan import SETTLE_MS, BoardPlan
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.formats.sound import mixed, opened
from neurochip.sim.compiled_board import CompiledBoard

_SPARE_SECONDS = 0.15


def rehearse(
    spec: Spec,
    sounds: Sequence[PathLike],
    seconds: float,
    pressed: Sequence[str],
    state: State | None,
) -> list[dict[str, Any]]:
    """Power up, play each sound and wait for its answer, then run on for `seconds`.

    Returns each change of an output pin. The `pressed` pins are active during each sound, and
    during those seconds.
    """
    plan = BoardPlan(ChipPlan(spec))
    if not plan.table.works_alone:
        raise InputError(f"{spec.name} has no [board] table that ties it to pins or a microphone")
    if sounds and not plan.microphone:
        raise InputError(f"{spec.name} has no [board.microphone] to hear a sound")
    recordings = []
    for sound in sounds:
        with opened(sound, round(plan.rate or 0)) as recording:
            recordings.append((np.concatenate(list(mixed(recording))), recording.rate))

    board = CompiledBoard(spec, state=state)

    def press(active: bool) -> None:
        for pin in pressed:
            board.drive(pin, active)

    if plan.microphone:
        board.wait(SETTLE_MS / 1000 + 0.01)
        closing = (plan.tail + 1) * plan.chip.clocks_per_tick / board.timing.clock_hz
        for samples, rate in recordings:
            press(True)
            board.play(samples, rate)
            press(False)
            board.wait(plan.microphone.hang_ms / 1000 + closing + _SPARE_SECONDS)
    press(True)
    board.wait(seconds)
    names = {pin.lstrip("!"): name for name, pins in plan.table.outputs.items() for pin in pins}
    return [
        {"seconds": round(at, 6), "output": names[pin], "pin": pin, "active": active}
        for at, pin, active in board.changes()
    ]
