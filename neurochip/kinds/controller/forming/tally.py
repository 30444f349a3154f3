"""The parts of `rtl/controller/forming/`."""

from neurochip.chip_spec.controller.base import CHANCE_BITS
from neurochip.chip_spec.controller.forming.grids import SPREAD
from neurochip.chip_spec.controller.forming.plan import SCAN_CYCLES, FormingPlan
from neurochip.chip_spec.controller.forming.spec import DRAW_BITS
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import varying
from neurochip.flow.quick.tally import Tally, gate_luts, mux_luts


def count(tally: Tally, plan: FormingPlan) -> None:
    controller, action = plan.controller, levels(plan.actions)
    used = {axis.sensor for region in plan.regions for axis in region.axes}
    unused = [sensor for sensor in range(len(plan.level_bits)) if sensor not in used]
    tally.ignored = frozenset(plan.stage.sources[sensor] for sensor in unused)
    record = plan.record.size - sum(plan.level_bits[n] for n in unused) * (not tally.access)

    tally.add("forming.control", 85 + record, 45 + record + action)
    for states in plan.sweep_cycles, plan.visit_cycles, controller.replays + 1:
        tally.counter(states)
    tally.counter(controller.replay_steps)
    if chances := controller.explore_chances:
        shares = [draw * plan.actions >> DRAW_BITS for draw in range(1 << DRAW_BITS)]
        tally.table("forming.tables", shares, 1)
        tally.table("forming.tables", [chances >> k for k in range(controller.halvings + 1)], 1)
        tally.comparison(CHANCE_BITS, inverted=0)

    _count_experience(tally, plan, record)
    _count_images(tally, plan)
    _count_critic(tally, plan)
    _count_scanner(tally, plan)
    matches, total = plan.actions - 1, controller.total_bits
    tally.comparison(total + 1, matches)
    tally.equality(total, matches)
    tally.add("forming.ranking", matches * total, matches * (total + action / 2))


def _count_experience(tally: Tally, plan: FormingPlan, record: int) -> None:
    ring, age = plan.registers("counts").widths
    count_ram(tally, plan.ram("experience"), reads=[record])
    tally.adder(ring, 3)
    tally.adder(age)
    tally.equality(ring)
    halvings = plan.controller.halvings.bit_length()
    tally.add("forming.experience", record + 5 * ring + 2 * halvings, 4 * ring + age + halvings)


def _count_images(tally: Tally, plan: FormingPlan) -> None:
    controller, actions, place = plan.controller, plan.actions, plan.place.size
    promise, total, row = controller.promise_bits, controller.total_bits, levels(controller.places)
    formed, recognised = (plan.result[name].bits for name in ("formed", "recognised"))
    count_ram(tally, plan.ram("images"))
    for bits in promise + 3, total:
        tally.adder(bits, actions)
    for bits in formed, recognised:
        tally.adder(bits)
    tally.equality(plan.key_bits)
    held = 3 * place + 4 * row + 3 * (plan.key_bits + 3) + formed + recognised + 3
    tally.add("forming.images", 22 + place + plan.key_bits + 2 * row, held)
    tally.add("forming.promises", actions * (2 * promise + 4), actions * (promise + 3 + total))


def _count_critic(tally: Tally, plan: FormingPlan) -> None:
    """Every sum is a bit wider than what goes into it, and has a register."""
    controller, actions = plan.controller, plan.actions
    total, change = controller.total_bits, controller.promise_bits + 2
    target = max(controller.reward_bits, total + 1) + 1
    sums, differences = [target, target + 3], [total + 1, target + 1, target + 2]
    for bits in *sums, *differences:
        tally.adder(bits)
    tally.add("logic.inverters", 2 * total * (tally.family == "ice40"))
    half, steps = target + 3 - controller.change_shift, controller.halvings.bit_length()
    saturating = (half >= change) * (change + 2)
    held = sum(sums) + sum(differences) + 2 * total + 1 + controller.reward_bits
    held += controller.halvings + half + min(half, change - 1) + actions * change
    luts = total * mux_luts(actions) + half * steps + saturating + controller.halvings
    tally.add("forming.critic", luts + actions * (change * controller.share + 1), held)
    if controller.horizon > 1:
        _count_worth(tally, total, target)


def _count_worth(tally: Tally, total: int, target: int) -> None:
    """What carries a step's worth backwards. A horizon of 1 discounts it to nothing."""
    surprise, traced = target + 1, target + 2
    for bits in total + 1, surprise, traced:
        tally.adder(bits)
    tally.add("logic.inverters", (2 * total + target) * (tally.family == "ice40"))
    tally.add("forming.critic", total + gate_luts(traced - total), surprise + traced + 2 * total)


def _count_scanner(tally: Tally, plan: FormingPlan) -> None:
    """A constant that is the same for all grids is only wiring."""
    regions, row = plan.regions, levels(plan.controller.places)
    cell, scattered = (max(getattr(r, key) for r in regions) for key in ("cell_bits", "place_bits"))
    several, place_bits = plan.grids > 1, [region.place_bits for region in regions]
    tally.counter(plan.grids)
    held = 3 * SCAN_CYCLES + (SCAN_CYCLES - 3) * levels(plan.grids)
    tally.add("forming.cells", 3, held + cell + scattered + row + 2 * plan.key_bits)
    tally.add("forming.shifters", plan.key_bits * _constant(tally, place_bits))
    masked = _constant(tally, [(1 << bits) - 1 for bits in place_bits]) > 0
    _constant(tally, [region.first for region in regions])
    for bit in range(scattered):
        spread = sum(0 <= bit - shift < plan.key_bits for shift in SPREAD)
        tally.add("forming.cells", gate_luts(1 + spread + masked))
    tally.adder(row, several)
    for slot in range(max(len(region.axes) for region in regions)):
        _count_band(tally, plan, slot)


def _count_band(tally: Tally, plan: FormingPlan, slot: int) -> None:
    present = [region.axes[slot] for region in plan.regions if slot < len(region.axes)]
    spare = present[0]._replace(bits=0)
    axes = [region.axes[slot] if slot < len(region.axes) else spare for region in plan.regions]
    sensors, band = sorted({axis.sensor for axis in axes}), max(axis.bits for axis in axes)
    level, width = max(plan.level_bits[n] for n in sensors), max(plan.level_bits) + 2
    _constant(tally, [sensors.index(axis.sensor) for axis in axes])
    _constant(tally, [axis.offset % (1 << width) for axis in axes])
    shifts = _constant(tally, [axis.shift for axis in axes])
    tops = _constant(tally, [(1 << axis.bits) - 1 for axis in axes])
    places = _constant(tally, [axis.position for axis in axes])
    moves = any(axis.offset for axis in axes)
    moved = level + 2 * moves
    shifted = moved - min(axis.shift for axis in axes)
    tally.adder(moved, moves)
    limiting = bool(moves or tops) * (band + gate_luts(shifted + tops))
    held = level + moved + shifted + band
    tally.add("forming.axes", level * mux_luts(len(sensors)) + limiting, held)
    spread = max(axis.position for axis in axes) - min(axis.position for axis in axes)
    tally.add("forming.shifters", shifts * shifted + places * (band + spread / 2))


def _constant(tally: Tally, values: list[int]) -> int:
    """Adds a table over the grids. Returns in how many bits its values differ."""
    if bits := varying(values).bit_count():
        tally.table("forming.tables", values, 1)
    return bits
