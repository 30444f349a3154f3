"""The parts of `rtl/controller/`, around a network that is counted already."""

from neurochip.chip_spec.controller.spec import FRACTION_BITS, KEPT_FRACTION_BITS, ControllerSpec
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, groups, levels

_SCAN_GROUP = 16


def count_controller(tally: Tally, controller: ControllerSpec, network: NetworkSpec) -> None:
    images, actions = len(network.output_names), len(controller.actions)
    slots, reward, weight = (
        controller.images_at_once,
        controller.reward_bits,
        controller.weight_bits,
    )
    image, action, count = levels(images + 2), levels(actions), slots.bit_length()
    pairs, memory = (images + 1) * actions, levels(controller.memory)
    output, row = levels(controller.output_count), levels(pairs) + memory

    holds, gain = controller.hold > 1, controller.gain_bits
    outcome = slots * image + gain + KEPT_FRACTION_BITS * holds + controller.step_bits
    count_ram(tally, memory + 1, pairs)
    count_ram(tally, outcome, pairs << memory)
    count_ram(tally, weight, images + 2)
    tally.add("controller.erasing", outcome + weight + 5 * row + 3 * image, row)

    running = [32, image, controller.hold.bit_length(), gain, action, output, count]
    running += [FRACTION_BITS] * holds
    tally.registers("controller.state", running)
    tally.registers("controller.state", [image] * slots)
    control = 25 + 7 * count + 3 * action + 2 * levels(pairs) + 2 * image + len(network.inputs)
    tally.add("controller.control", 130 + 12 * count + 8 * action + 4 * image, control)
    tally.add("controller.images", 4 * slots * image, slots * (image + 1))
    tally.add("controller.addresses", levels(pairs) * (2 + 4 * actions.bit_count()))
    tally.add("controller.gain", 5.5 * reward, 3 * reward)
    if network.architecture == "parallel":
        tally.add("controller.scan", 20 + 1.3 * images, images + image)

    _count_datapath(tally, controller)
    if holds:
        _count_discount(tally, controller, slots * image)
    _count_tables(tally, controller, network, image)
    _time(tally, controller, network)
    tally.word_bits = len(network.inputs) + reward + 3
    tally.result_bits = output + action + weight + count + slots * image + 5


def _count_datapath(tally: Tally, controller: ControllerSpec) -> None:
    weight, memory = controller.weight_bits, levels(controller.memory)
    total = weight + levels(controller.images_at_once)
    tally.add("controller.datapath", 7.5 * weight + 3.3 * total, 5 * weight + 4 * total + memory)
    tally.add("controller.mean", 1.07 * weight * memory.bit_length())
    tally.add("controller.tags", 6 * memory, 4 * (4 + memory.bit_length()) + 4 * memory)
    tally.add("controller.curiosity", weight * (controller.curiosity > 0))
    if controller.images_at_once > 1:
        tally.add("controller.ranking", 7 * weight, weight + len(controller.actions) * total)


def _count_discount(tally: Tally, controller: ControllerSpec, later_bits: int) -> None:
    """An adder a stage, with the gain, the steps and the tag carried beside it."""
    weight, steps, stages = controller.weight_bits, controller.step_bits, len(controller.discount)
    gain = controller.gain_bits + KEPT_FRACTION_BITS
    tag = 6 + levels(controller.memory).bit_length()
    tally.add(
        "controller.discount", 2 * weight * stages, stages * (weight + gain + tag + steps / 2)
    )
    wider = controller.gain_bits - controller.reward_bits + FRACTION_BITS
    luts = weight + 3 * wider + 3 * steps + later_bits
    tally.add("controller.discount", luts, wider + 2 * steps + stages.bit_length())


def _count_tables(
    tally: Tally, controller: ControllerSpec, network: NetworkSpec, image_bits: int
) -> None:
    """Innate weights and the law are logic, and each is looked up in two or three places."""
    innate = [w for w in controller.innate_weights(network.output_names) if w]
    lawful = sum(action >= 0 for action in controller.law_actions(network.output_names))
    entries = 2 * len(innate) ** 0.7 * max(1, len(set(innate)) / 2) + 3 * lawful**0.7
    tally.add("controller.tables", entries * image_bits / 3 + 10 * bool(lawful))
    if innate:
        bits = sum(map(abs, innate)).bit_length() + 1
        ranked = controller.weight_bits * (controller.images_at_once > 1)
        tally.add("controller.innate", 2 * bits + controller.reward_bits + ranked, bits)
    if controller.quality_needed:
        tally.add("controller.tables", 1.5 * controller.weight_bits)


def _time(tally: Tally, controller: ControllerSpec, network: NetworkSpec) -> None:
    images, slots = len(network.output_names), controller.images_at_once
    ticks = controller.repeats(network.gives()) * tally.clocks_per_tick + tally.latency_cycles
    recognition = ticks + groups(images, _SCAN_GROUP) + images + slots + 6
    stages = len(controller.discount)
    appraisal = len(controller.actions) * (2 + controller.memory * slots) + 7 + stages
    gathering = stages + 1 if stages else 0
    tally.latency_cycles = recognition + gathering + slots * (slots + appraisal + 8) + 6
    tally.clocks_per_tick = tally.latency_cycles + controller.look_ahead * (appraisal + 1) + 2
    tally.spacing_cycles, tally.packet_words = tally.clocks_per_tick, 1
