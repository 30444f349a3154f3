"""The parts of `rtl/network/parallel.py`. Like synthesis, it counts equal logic only once."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.flow.quick.tally import Tally, gate_luts, groups, levels

_NEURONS_A_REGION, _INPUTS_A_REGION = 16, 4
_ONE_LAP_MAX, _THERMOMETER_MAX = 8, 14
_MOST_AGES, _SORTED_MAX, _FLUSH_CYCLES = 4, 8, 3


class _Counter(NamedTuple):
    width: int
    binary: bool
    leaks: bool
    two_laps: bool = False

    @classmethod
    def of(cls, neuron: Neuron, network: NetworkSpec, access: bool) -> "_Counter":
        top, leaks = neuron.count_max, network.leak_period > 0 and neuron.train_at > 1
        binary = leaks or top > _THERMOMETER_MAX
        read = top if access else max(neuron.train_at, neuron.need.index(neuron.need[-1]))
        if read and not binary and top > _ONE_LAP_MAX:
            return cls(groups(top, 2) + 1, binary, leaks, two_laps=True)
        return cls(top.bit_length() if binary and read else read, binary, leaks)

    def compared(self, count: int) -> int:
        """How many bits say whether it has reached `count`."""
        if count <= 0:
            return 0
        return self.width - levels(count & -count) if self.binary else 1 + self.two_laps


def count_parallel(tally: Tally, network: NetworkSpec, *, access: bool) -> None:
    """Without `access` from a state port, whatever no output depends on is trimmed."""
    inputs = len(network.inputs)
    tally.latency_cycles = 4
    tally.word_bits, tally.result_bits = inputs + 1, len(network.output_names)
    taps = sum(synapse.stretch for neuron in network.neurons for synapse in neuron.synapses)
    tally.near_limits |= len(network.neurons) > 8192 or taps > 500_000

    declared = dict(zip(network.sources, network.history_depths, strict=True))
    declared |= {name: max(declared[name], 1) for name in network.output_names}
    neurons = list(network.neurons) if access else _behind_outputs(network)
    logic = _Logic(tally, network)
    for neuron in neurons:
        if neuron.gate:
            logic.read_late(neuron.gate, 0, 1)
    neurons = [neuron for neuron in neurons if access or not _always_on(neuron)]
    counters = [_Counter.of(neuron, network, access) for neuron in neurons]
    for neuron, counter in zip(neurons, counters, strict=True):
        logic.neuron(neuron, counter, declared[neuron.name])

    depths = declared if access else logic.depths
    leak = levels(network.leak_period)
    for widths in [*depths.values()], [c.width for c in counters], [n.recovery for n in neurons]:
        tally.registers("parallel.state", widths)
    tally.registers("parallel.state", [leak])
    tally.add("parallel.leak", 1.8 * leak + 2 * (leak > 0))
    _count_control(tally, network, logic.depths, counters)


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


def _count_control(
    tally: Tally, network: NetworkSpec, depths: dict[str, int], counters: list[_Counter]
) -> None:
    """Each region that needs a control signal has its own copy of it."""
    read = [index for index, name in enumerate(network.inputs) if name in depths]
    shifted = [index for index in read if depths[network.inputs[index]]]
    entries = len({index // _INPUTS_A_REGION for index in [*shifted, len(network.inputs) - 1]})
    regions = groups(len(counters) or 1, _NEURONS_A_REGION)
    counting = any(counter.width for counter in counters)
    copies = regions * (4 + (network.leak_period > 0))
    tops = (_Counter.of(neuron, network, access=True) for neuron in network.neurons)
    forgetting = max(1, *(1 if counter.binary else counter.width for counter in tops))
    held = 6 + len(read) + copies + 2 * entries + forgetting
    tally.add("parallel.control", 7 + counting, held)
    tally.add("parallel.regions", regions * counting + (forgetting - 1) * (tally.family == "ecp5"))


class _Logic:
    """Adds neurons to a tally, remembering what they can share."""

    def __init__(self, tally: Tally, network: NetworkSpec) -> None:
        self._tally, self._inputs = tally, set(network.inputs)
        self.depths = dict.fromkeys(network.output_names, 1)
        """How many bits of each source's history are read."""
        self._built: set[Hashable] = set()

    def _once(self, key: Hashable, part: str, luts: float, flip_flops: int = 0) -> None:
        if key not in self._built:
            self._built.add(key)
            self._tally.add(part, luts, flip_flops)

    def neuron(self, neuron: Neuron, counter: _Counter, depth: int) -> None:
        clears, synapses = neuron.on_fire == "clear", neuron.synapses
        ages = neuron.recovery + 1 if clears else 1
        inverts = clears and any(s.invert and s.stretch > 1 for s in synapses)
        needs = list(dict.fromkeys(neuron.need))
        if ages > _MOST_AGES or inverts or any(s.source not in self._inputs for s in synapses):
            signals = self._late_sums(neuron, needs)
        else:
            self._early_sums(neuron, needs, ages)
            signals = len(needs) * (2 * ages - 1)
        opening = sum(counter.compared(neuron.need.index(need)) for need in needs)
        self._fire(neuron, counter, depth, signals + opening + (not clears))

    def _early_sums(self, neuron: Neuron, needs: list[int], ages: int) -> None:
        for age in range(ages):
            limit = age + 1 if neuron.on_fire == "clear" else None
            windows = sorted(
                (s.source, s.delay, min(s.stretch, limit or s.stretch), s.invert)
                for s in neuron.synapses
            )
            for source, delay, stretch, _ in windows:
                self.depths[source] = max(self.depths.get(source, 0), delay + stretch - 1)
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
        self._tally.add("parallel.late_copies", 0.5)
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

    def _fire(self, neuron: Neuron, counter: _Counter, depth: int, signals: int) -> None:
        """`signals` decide the hit. A few, or any with one use, go straight to where it is used."""
        add, recovery = self._tally.add, neuron.recovery
        flushed = recovery <= _FLUSH_CYCLES
        # A recovery that takes in what the history does, and resets alike, is the same register.
        plain = neuron.gate is None and neuron.output == "spike"
        alike = plain and (neuron.on_fire == "mask" or not neuron.train_at)
        merged = min(recovery, depth) if alike and flushed == (depth <= _FLUSH_CYCLES) else 0
        add("parallel.state", flip_flops=-merged)

        apart = recovery > 0 and not merged
        if signals > 2 and (counter.width or apart):
            add("parallel.hits", gate_luts(min(signals, 10)))
            add("parallel.wide_hits", 0.7 * gate_luts(signals - 9))
            signals = 1
        if apart and flushed:
            add("parallel.recoveries", 1)
        if depth:
            trained = 2 + counter.compared(neuron.train_at - 1) if neuron.train_at else 0
            others = (neuron.gate is not None) + (depth <= _FLUSH_CYCLES)
            add("parallel.outputs", gate_luts(signals + trained + others))
        if counter.width:
            self._count(neuron, counter, signals)

    def _count(self, neuron: Neuron, counter: _Counter, hit: int) -> None:
        add = self._tally.add
        if not counter.binary:
            return add("parallel.thermometers", 1 + 2 * counter.two_laps)
        flips = sum(max(gate_luts(bit + 1 + counter.leaks), 1) for bit in range(counter.width))
        rising = gate_luts(hit + 2 + counter.compared(neuron.count_max))
        falling = counter.leaks * gate_luts(2 * counter.width + 1)
        kind = "short" if counter.width <= 3 else "leaking" if counter.leaks else "binary"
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
        if windows > _SORTED_MAX:
            yield "adders", 1 + 1.7 * windows * first
        else:
            yield ("thresholds", luts) if first else ("more_thresholds", 0.6 * luts)
        first = False
