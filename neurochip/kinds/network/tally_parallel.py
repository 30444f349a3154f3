"""The parts of `rtl/network/parallel.py`. Like synthesis, it counts equal logic only once."""

from collections.abc import Hashable, Iterator

from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.chip_spec.network.parallel import (
    FLUSH_CYCLES,
    INPUTS_A_REGION,
    NEURONS_A_REGION,
    SORTED_MAX,
    CountCode,
    ParallelPlan,
)
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tally import Tally, gate_luts, groups


def count_parallel(tally: Tally, plan: ParallelPlan) -> None:
    """Without a state port, whatever no output depends on is trimmed."""
    network, logic = plan.network, _Logic(tally, plan)
    neurons = network.neurons if tally.access else _behind_outputs(network)
    for neuron in neurons:
        if neuron.gate:
            logic.read_late(neuron.gate, 0, 1)
    widths = [logic.neuron(n) for n in neurons if tally.access or not _always_on(n)]
    for neuron in network.neurons:
        if neuron.name in plan.leading:
            logic.newest_taps(neuron)

    history = plan.registers("history").bits if tally.access else sum(logic.depths.values())
    leak = plan.registers("leak_phase").bits
    tally.add("parallel.state", flip_flops=history + sum(widths) + leak)
    tally.add("parallel.leak", 1.8 * leak + 2 * (leak > 0))
    _count_control(tally, plan, logic.depths, widths)


def _behind_outputs(network: NetworkSpec) -> list[Neuron]:
    unseen = {neuron.name: neuron for neuron in network.neurons}
    found = [unseen.pop(name) for name in network.output_names]
    for neuron in found:
        synapses = () if _always_on(neuron) else neuron.synapses
        for name in neuron.gate, *(synapse.source for synapse in synapses):
            if name in unseen:
                found.append(unseen.pop(name))
    return found


def _always_on(neuron: Neuron) -> bool:
    return neuron.output == "formed" and not neuron.train_at


def _compared(code: CountCode, count: int) -> int:
    """How many bits of a code say whether it has reached `count`."""
    if count <= 0:
        return 0
    return code.width - levels(count & -count) if code.binary else 1 + code.two_laps


def _count_control(
    tally: Tally, plan: ParallelPlan, depths: dict[str, int], count_widths: list[int]
) -> None:
    """Each region that needs a control signal has its own copy of it."""
    network, forgetting, counting = plan.network, plan.sweep_cycles, any(count_widths)
    read = [index for index, name in enumerate(network.inputs) if name in depths]
    shifted = [index for index in read if depths[network.inputs[index]]]
    entries = len({index // INPUTS_A_REGION for index in [*shifted, len(network.inputs) - 1]})
    regions = groups(len(count_widths) or 1, NEURONS_A_REGION)
    copies = regions * (4 + (network.leak_period > 0)) + 5 * len(plan.leading_regions)
    held = 6 + len(read) + copies + 2 * entries + forgetting
    tally.add("parallel.control", 7 + counting, held)
    tally.add("parallel.regions", regions * counting + (forgetting - 1) * (tally.family == "ecp5"))


class _Logic:
    """Adds neurons to a tally, remembering what they can share."""

    def __init__(self, tally: Tally, plan: ParallelPlan) -> None:
        self._tally, self._plan, self._inputs = tally, plan, set(plan.network.inputs)
        self.depths = dict.fromkeys(plan.network.output_names, 1)
        """How many bits of each source's history are read."""
        self._built: set[Hashable] = set()

    def _once(self, key: Hashable, part: str, luts: float, flip_flops: int = 0) -> None:
        if key not in self._built:
            self._built.add(key)
            self._tally.add(part, luts, flip_flops)

    def neuron(self, neuron: Neuron) -> int:
        """Returns how many bits of its count synthesis keeps."""
        plan, needs = self._plan, list(dict.fromkeys(neuron.need))
        source = plan.network.source_index[neuron.name]
        code, depth = (
            plan.codes[source - len(self._inputs)],
            plan.registers("history").widths[source],
        )

        # A thermometer of one lap loses the bits above the last that is read.
        read = max(neuron.train_at, neuron.need.index(needs[-1]))
        whole = self._tally.access or (read and (code.binary or code.two_laps))
        width = code.width if whole else read

        if neuron.name in plan.leading:
            self._lead(neuron, code, needs, width > 0, depth)
            return width
        if ages := plan.early.get(neuron.name):
            self._early_sums(ages, needs)
            signals = len(needs) * (2 * len(ages) - 1)
        else:
            signals = self._late_sums(neuron, needs)
        signals += sum(_compared(code, neuron.need.index(need)) for need in needs)
        self._fire(neuron, code, width > 0, depth, signals + (neuron.on_fire == "mask"))
        return width

    def newest_taps(self, neuron: Neuron) -> None:
        """A leading neuron's own copies, which synthesis keeps even if nothing reads them."""
        for synapse in neuron.synapses:
            copies = min(synapse.stretch, 2)
            self._read_early(synapse.source, synapse.delay + copies)
            self._tally.add("parallel.leading_taps", flip_flops=copies)

    def _read_early(self, source: str, end: int) -> None:
        """At *shift* the newest tap is the word's own, and not yet the history's."""
        self.depths[source] = max(self.depths.get(source, 0), end - 1)

    def _lead(
        self, neuron: Neuron, code: CountCode, needs: list[int], counts: bool, depth: int
    ) -> None:
        add, synapses = self._tally.add, neuron.synapses
        for synapse in synapses:
            self._read_early(synapse.source, synapse.delay + synapse.stretch)
        older = sum(synapse.stretch > 2 for synapse in synapses)
        add("parallel.leading_taps", older + (neuron.recovery > 2), older)
        add("parallel.leading_windows", sum(synapse.stretch > 1 for synapse in synapses))

        choice = gate_luts(2 * len(needs) - 1)
        for first in map(neuron.need.index, needs[1:]):
            read = {count for count in (first - 1, first, first + code.leaks) if count}
            bits = max(_compared(code, count) for count in read) + len(read) - 1
            choice += gate_luts(bits + 1 + code.leaks)
        add("parallel.leading_hits", len(needs) * (len(synapses) > 1) + choice)
        add("parallel.state", flip_flops=neuron.recovery + counts)
        if depth:
            trained = 1 + _compared(code, neuron.train_at - 1) if neuron.train_at else 0
            add("parallel.outputs", gate_luts(1 + trained + (neuron.gate is not None)))
        if counts:
            self._count(neuron, code, 1)

    def _early_sums(self, ages: list[list[Synapse]], needs: list[int]) -> None:
        for synapses in ages:
            windows = sorted((s.source, s.delay, s.stretch, s.invert) for s in synapses)
            for source, delay, stretch, _ in windows:
                self._read_early(source, delay + stretch)
                self._once((source, delay, stretch), "parallel.windows", gate_luts(stretch), 1)
            distinct = frozenset(windows)
            costs = _thresholds(len(windows), len(distinct), needs)
            for need, (part, luts) in zip(needs, costs, strict=True):
                # A window that stands twice matters to a count, but not to "all" or "any".
                key = (distinct, need > 1) if need in (1, len(windows)) else (*windows, need)
                self._once(key, f"parallel.{part}", max(luts, windows[0][-1]), 1)

    def _late_sums(self, neuron: Neuron, needs: list[int]) -> int:
        """Returns how many signals are left for the hit to gather."""
        synapses, clears = neuron.synapses, neuron.on_fire == "clear"
        windows = {(s.source, s.delay, s.stretch) for s in synapses}
        for window in windows:
            self.read_late(*window)
            if clears:
                self._tally.add("parallel.cleared_windows", gate_luts(2 * window[-1] - 1))
            else:
                self._once(("late", window), "parallel.late_windows", gate_luts(window[-1]))
        # This is the slowest logic, so the mapper repeats some of it to save a level.
        self._tally.add("parallel.late_copies", 0.5 * (neuron.name not in self._plan.stateless))
        if needs in ([1], [len(synapses)]):
            return len(windows)
        for part, luts in _thresholds(len(synapses), len(windows), needs):
            self._tally.add(f"parallel.late_{part}", luts)
        return len(needs)

    def read_late(self, source: str, delay: int, stretch: int) -> None:
        """An input is read from a delayed copy: the same flip-flops as windows of one tick."""
        self.depths[source] = max(self.depths.get(source, 0), delay + stretch)
        for place in range(delay, delay + stretch) if source in self._inputs else ():
            self._once((source, place + 1, 1), "parallel.windows", 0, 1)

    def _fire(
        self, neuron: Neuron, code: CountCode, counts: bool, depth: int, signals: int
    ) -> None:
        """`signals` decide the hit. A few, or any with one use, go straight to where it is used."""
        add, recovery = self._tally.add, neuron.recovery
        flushed = recovery <= FLUSH_CYCLES
        # A recovery that takes in what the history does, and resets alike, is the same register.
        plain = neuron.gate is None and neuron.output == "spike"
        alike = plain and (neuron.on_fire == "mask" or not neuron.train_at)
        merged = min(recovery, depth) if alike and flushed == (depth <= FLUSH_CYCLES) else 0
        add("parallel.state", flip_flops=recovery - merged)

        apart = recovery > 0 and not merged
        if signals > 2 and (counts or apart):
            add("parallel.hits", gate_luts(min(signals, 10)))
            add("parallel.wide_hits", 0.7 * gate_luts(signals - 9))
            signals = 1
        if apart and flushed:
            add("parallel.recoveries", 1)
        if neuron.name in self._plan.stateless:
            add("parallel.stateless", gate_luts(signals) if depth else 0)
        elif depth:
            trained = 2 + _compared(code, neuron.train_at - 1) if neuron.train_at else 0
            others = (neuron.gate is not None) + (depth <= FLUSH_CYCLES)
            add("parallel.outputs", gate_luts(signals + trained + others))
        if counts:
            self._count(neuron, code, signals)

    def _count(self, neuron: Neuron, code: CountCode, hit: int) -> None:
        add = self._tally.add
        if not code.binary:
            return add("parallel.thermometers", 1 + 2 * code.two_laps)
        flips = sum(max(gate_luts(bit + 1 + code.leaks), 1) for bit in range(code.width))
        rising = gate_luts(hit + 2 + _compared(code, neuron.count_max))
        falling = code.leaks * gate_luts(2 * code.width + 1)
        kind = "short" if code.width <= 3 else "leaking" if code.leaks else "binary"
        return add(f"parallel.{kind}_counts", flips + rising + falling)


def _thresholds(windows: int, distinct: int, needs: list[int]) -> Iterator[tuple[str, float]]:
    """The part and the LUTs for each need. A neuron's later thresholds reuse some of its first."""
    first = True
    for need in needs:
        side = min(need, windows - need + 1)
        luts = 1 + (distinct - 4) * (0.5 + 0.55 * side)
        if side == 1 or distinct <= 4:
            yield "gates", gate_luts(distinct)
            continue
        if windows > SORTED_MAX:
            yield "adders", 1 + 1.7 * windows * first
        else:
            yield ("thresholds", luts) if first else ("more_thresholds", 0.6 * luts)
        first = False
