"""The parts of `rtl/bus/` and the state port, around a core that is counted already."""

from neurochip.chip_spec.bus import BusSpec
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, groups, levels

_LANE = 32
_SHALLOW_CHOICES = 4
_QUEUE_CYCLES = 2
_CROSSING_DEPTH = 16


def count_bus(tally: Tally, bus: BusSpec) -> None:
    tally.add("bus.registers", 110, 85)
    _count_state_port(tally)

    credits = max(2, groups(tally.latency_cycles + _QUEUE_CYCLES + 1, tally.spacing_cycles))
    words = max(credits * tally.packet_words, 3)
    count_ram(tally, tally.result_bits, words - 1, store=False, reads_old=True)
    tally.add("bus.queue", 6 * levels(words) + 2 * credits, 4 * levels(words) + credits)
    tally.latency_cycles += _QUEUE_CYCLES

    if bus.own_clock:
        for bits in tally.word_bits + 1, tally.result_bits + 1:
            count_ram(tally, bits, _CROSSING_DEPTH, store=False)
        for bits in _LANE + 5, _LANE + 1:  # Register requests and their responses.
            count_ram(tally, bits, 2, store=False)
        tally.add("bus.crossing", 140, 130)


def _count_state_port(tally: Tally) -> None:
    stores = tally.stores
    widest = max(store.width for store in stores)
    staged = max([_LANE, *(store.width for store in stores if not store.bits)])
    index = levels(sum(groups(s.width, _LANE) << max(levels(s.depth), 1) for s in stores))
    tally.add("bus.port", 3 * index + 4 * len(stores), index + 2 * len(stores) + 5)
    tally.add("bus.port", flip_flops=min(widest, staged) + min(widest, _LANE))
    for store in stores:
        tally.add("bus.reading", 0.6 * store.width)
        if groups(store.width, _LANE) * (store.depth if store.bits else 1) > _SHALLOW_CHOICES:
            tally.add("bus.reading", flip_flops=min(store.width, _LANE))
        if store.bits:
            tally.add("bus.register_rows", 1.7 * store.bits + 1.5 * store.depth)
        else:
            tally.add("bus.ram_rows", store.width + 2 * levels(store.depth) + 1)
