"""The parts of `rtl/bus/` and the state port, around a core that is counted already."""

from neurochip.chip_spec.bus import STREAM_DEPTH, BusSpec, full_rate_credits
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.state_map import StateMap
from neurochip.chip_spec.stores import RamStore, RegisterStore
from neurochip.chip_spec.words import lanes, levels
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tally import Tally, mux_luts

_LANE = 32
_SHALLOW_CHOICES = 4


def count_bus(tally: Tally, plan: ChipPlan, bus: BusSpec) -> None:
    tally.add("bus.registers", 175, 160)
    _count_state_port(tally, plan.state_map)

    if streams := bus.protocol == "axi":
        tally.add("bus.streams", plan.word.size + 20)  # The choice between stream and register.
    tally.add("bus.words", plan.result.size, plan.word.size + _LANE * (plan.result.size > _LANE))

    credits = full_rate_credits(plan.latency_cycles, plan.spacing_cycles) if streams else 2
    words = max(credits * plan.packet_words, 3)
    count_ram(tally, RamStore("queue", plan.result.size, words - 1), reads_old=True, padded=False)
    tally.add("bus.queue", 6 * levels(words) + 2 * credits, 4 * levels(words) + credits)

    if bus.own_clock:
        for bits in plan.word.size + 1, plan.result.size + 1:
            count_ram(tally, RamStore("crossing", bits, STREAM_DEPTH), padded=False)
        for bits in _LANE + 5, _LANE + 1:  # Register requests and their responses.
            count_ram(tally, RamStore("crossing", bits, 2), padded=False)
        tally.add("bus.crossing", 140, 130)


def _count_state_port(tally: Tally, state_map: StateMap) -> None:
    stores, index = [region.store for region in state_map.regions], levels(state_map.size)
    widest = max((store.width for store in stores), default=0)
    staged = max([_LANE, *(store.width for store in stores if isinstance(store, RamStore))])
    tally.add("bus.port", 3 * index + 4 * len(stores), index + 2 * len(stores) + 5)
    tally.add("bus.port", flip_flops=min(widest, staged) + min(widest, _LANE))
    if scanned := [store for store in stores if isinstance(store, RegisterStore) and store.rings]:
        _count_scanner(tally, scanned)
    for store in (store for store in stores if not store.rings):
        choices = lanes(store.width)
        if isinstance(store, RamStore):
            tally.add("bus.ram_rows", store.width + 2 * levels(store.depth) + 1)
        else:
            tally.add("bus.register_rows", 1.7 * store.bits + 1.5 * store.depth)
            choices *= store.depth
        held = min(store.width, _LANE) * (choices > _SHALLOW_CHOICES)
        tally.add("bus.reading", 0.6 * store.width, held)


def _count_scanner(tally: Tally, stores: list[RegisterStore]) -> None:
    rings = [ring for store in stores for ring in store.rings]
    widest = max(lane.width for ring in rings for lane in ring.lanes)
    tables = len({tuple(lane.width for lane in ring.lanes) for ring in rings})
    tally.add("bus.scanner", 35 + mux_luts(widest), 40 + 1.25 * widest)
    tally.add("bus.rings", 3 * len(rings), 2.5 * len(rings))
    tally.add("bus.ring_tables", 2 * tables, tables)
    # A lane needs a multiplexer where the ring enters it. Counts have an enable each, as well.
    for store in stores:
        lanes_in_all = sum(len(ring.lanes) for ring in store.rings)
        tally.add(f"bus.ring_{store.name}", lanes_in_all * (1 + store.learned))
