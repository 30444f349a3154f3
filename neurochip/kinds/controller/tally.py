"""The parts of `rtl/controller/`."""

from neurochip.chip_spec.controller.plan import SCAN_GROUP, ControllerPlan
from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally


def count(tally: Tally, plan: ControllerPlan) -> None:
    image, action, counter = plan.image_bits, plan.action_bits, plan.count_bits
    reward, row = plan.controller.reward_bits, plan.pair_bits + plan.memory_bits
    for name in "tries", "outcomes", "weights":
        count_ram(tally, plan.ram(name))
    tally.add("controller.erasing", plan.outcome.size + plan.weight_bits + 5 * row + 3 * image, row)
    for name in "running", "held_images":
        tally.add("controller.state", flip_flops=plan.registers(name).bits)

    control = 25 + 7 * counter + 3 * action + 2 * plan.pair_bits + 2 * image
    tally.add("controller.control", 130 + 12 * counter + 8 * action + 4 * image, control)
    tally.add("controller.images", 4 * plan.slots * image, plan.slots * (image + 1))
    tally.add("controller.addresses", plan.pair_bits * (2 + 4 * plan.actions.bit_count()))
    tally.add("controller.gain", 5.5 * reward, 2 * reward)
    if not plan.takes_packets:
        front = min(plan.nothing, SCAN_GROUP)
        tally.add("controller.scan", 15 + 2 * front + plan.nothing, plan.nothing + image)

    _count_datapath(tally, plan)
    if plan.holds:
        _count_discount(tally, plan)
    _count_tables(tally, plan)


def _count_datapath(tally: Tally, plan: ControllerPlan) -> None:
    weight, total, memory = plan.weight_bits, plan.total_bits, plan.memory_bits
    tally.add("controller.datapath", 7.5 * weight + 3.3 * total, 5 * weight + 4 * total + memory)
    tally.add("controller.mean", 1.07 * weight * memory.bit_length())
    tally.add("controller.tags", 6 * memory, 4 * (4 + memory.bit_length()) + 4 * memory)
    tally.add("controller.curiosity", weight * (plan.controller.curiosity > 0))
    if plan.slots > 1:
        tally.add("controller.ranking", 7 * weight, weight + plan.actions * total)


def _count_discount(tally: Tally, plan: ControllerPlan) -> None:
    """An adder a stage, with the gain, the steps and the tag carried beside it."""
    controller, weight, stages = plan.controller, plan.weight_bits, plan.discount_cycles
    gain, steps = controller.gain_bits + KEPT_FRACTION_BITS, controller.step_bits
    tag = 6 + plan.memory_bits.bit_length()
    tally.add(
        "controller.discount", 2 * weight * stages, stages * (weight + gain + tag + steps / 2)
    )
    wider = controller.gain_bits - controller.reward_bits + FRACTION_BITS
    luts = weight + 3 * wider + 3 * steps + plan.outcome["later"].bits
    tally.add("controller.discount", luts, wider + 2 * steps + stages.bit_length())


def _count_tables(tally: Tally, plan: ControllerPlan) -> None:
    """Innate weights and the law are logic, and each is looked up in two or three places."""
    innate = [weight for weight in plan.innate if weight]
    lawful = sum(action >= 0 for action in plan.law)
    entries = 2 * len(innate) ** 0.7 * max(1, len(set(innate)) / 2) + 3 * lawful**0.7
    tally.add("controller.tables", entries * plan.image_bits / 3 + 10 * bool(lawful))
    if innate:
        ranked, bits = plan.weight_bits * (plan.slots > 1), plan.innate_bits
        tally.add("controller.innate", 2 * bits + plan.controller.reward_bits + ranked, bits)
    if plan.controller.quality_needed:
        tally.add("controller.tables", 1.5 * plan.weight_bits)
