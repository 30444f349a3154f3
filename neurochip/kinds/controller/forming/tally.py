"""The parts of `rtl/controller/forming/`."""

from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, mux_luts


def count(tally: Tally, plan: FormingPlan) -> None:
    controller, actions = plan.controller, plan.actions
    promise, total, row = controller.promise_bits, controller.total_bits, levels(controller.places)
    for name in "images", "experience":
        count_ram(tally, plan.ram(name))
    for name in "census", "counts", "running":
        bits = plan.registers(name).bits
        tally.add("forming.state", 2 * bits, bits)
    ring, record = levels(controller.experience), plan.record.size
    tally.add("forming.control", 110 + 6 * ring + 4 * row, 40 + 3 * ring + row)
    tally.add("forming.step", 2 * record, record)
    cell = row + plan.key_bits + 3
    luts = actions * (4 * promise + total) + 3 * plan.key_bits + 30
    tally.add("forming.images", luts, 3 * plan.place.size + 4 * cell + actions * (promise + total))
    tally.add("forming.ranking", (actions - 1) * 2 * total, (actions - 1) * (total + 1))
    adders = (10 + mux_luts(actions)) * total + (3 + actions) * promise
    tally.add(
        "forming.critic", adders, 12 * total + (2 + actions) * promise + controller.reward_bits
    )
    _count_scanner(tally, plan)


def _count_scanner(tally: Tally, plan: FormingPlan) -> None:
    regions, level = plan.regions, max(plan.level_bits)
    cell, row = max(region.cell_bits for region in regions), levels(plan.controller.places)
    tally.add("forming.cells", 3 * cell + 2 * row, 2 * cell + row + 7 * levels(plan.grids) + 24)
    column = (plan.grids > 1) * max(1, plan.grids / 11)  # One bit of a table over the grids.
    tally.add("forming.tables", 1.5 * row * column, 1.5 * row * bool(column))
    for slot in range(max(len(region.axes) for region in regions)):
        axes = [region.axes[slot] for region in regions if slot < len(region.axes)]
        picking = mux_luts(len({axis.sensor for axis in axes})) * level
        shaping = (6 * level + 2 * cell * bool(slot)) * bool(column)
        tally.add("forming.axes", picking + shaping, 3.5 * level)
        tally.add("forming.tables", (level + 12) * column, (level + 12) * bool(column))
