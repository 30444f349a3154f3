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
from neurochip.chip_spec.words import levels
from neurochip.flow.quick.tables import LUT_INPUTS
from neurochip.flow.quick.tally import Tally, gate_luts, groups
from neurochip.kinds.network.tally_sums import (
    Sums,
    inside,
    same,
    silent_neurons,
    starts,
    sums_of,
)


def count_parallel(tally: Tally, plan: ParallelPlan) -> None:
    """Without a state port, whatever no output depends on is trimmed."""
    network, logic = plan.network, _Logic(tally, plan)
    widths = [logic.neuron(*live) for live in logic.live_neurons()]
    for neuron in network.neurons:
        if neuron.name in plan.leading:
            logic.newest_taps(neuron)
    tally.ignored = frozenset(name for name in network.inputs if name not in logic.depths)

    history = plan.registers("history").bits if tally.access else sum(logic.depths.values())
    tally.add("parallel.state", flip_flops=history + sum(widths))
    tally.counter(network.leak_period, waits=True)
    tally.add("parallel.leak", 2 * bool(network.leak_period), bool(network.leak_period))
    _count_control(tally, plan, logic.depths, widths)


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
    regions = groups(len(network.neurons), NEURONS_A_REGION)
    copies = regions * (4 + (network.leak_period > 0)) + 5 * len(plan.leading_regions)
    held = 11 - bool(plan.leading) + len(read) + copies + 2 * entries + forgetting
    tally.add("parallel.control", 9 + counting + 2 * bool(plan.leading), held)
    tally.add("parallel.regions", regions * counting + (forgetting - 1) * (tally.family == "ecp5"))


class _Logic:
    """Adds neurons to a tally, remembering what they can share."""

    def __init__(self, tally: Tally, plan: ParallelPlan) -> None:
        self._tally, self._plan, self._inputs = tally, plan, set(plan.network.inputs)
        self._silent = set() if tally.access else silent_neurons(plan)
        self._built: set[Hashable] = set()
        self.depths = {name: 1 for name in plan.network.output_names if name not in self._silent}
        """How many bits of each source's history are read."""

    def live_neurons(self) -> list[tuple[Neuron, Sums | None]]:
        """Those that an output depends on, each with its sums if they are made at *fire*."""
        plan, access, live = self._plan, self._tally.access, []
        unseen = {neuron.name: neuron for neuron in plan.network.neurons}
        found = [unseen.pop(name) for name in list(unseen if access else self.depths)]
        for neuron in found:
            sums, taps = None, []
            if access or neuron.output == "spike" or neuron.train_at:  # Else it is always on.
                if neuron.name not in plan.leading and neuron.name not in plan.early:
                    within = starts if neuron.on_fire == "clear" else inside
                    sums = sums_of(neuron.synapses, _needs(neuron), within, self._silent)
                    taps = [window[:3] for window in sums.windows]
                if sums and not sums.needs and neuron.output == "spike" and not access:
                    continue  # It is never hit.
                live.append((neuron, sums))
            for source, delay, stretch in [*taps, (neuron.gate, 0, 1)] if neuron.gate else taps:
                self._read_late(source, delay, stretch)
                if source in unseen:
                    found.append(unseen.pop(source))
        return live

    def _once(self, key: Hashable, part: str, luts: float, flip_flops: int = 0) -> None:
        if key not in self._built:
            self._built.add(key)
            self._tally.add(part, luts, flip_flops)

    def neuron(self, neuron: Neuron, sums: Sums | None) -> int:
        """Returns how many bits of its count synthesis keeps."""
        plan, access = self._plan, self._tally.access
        needs = sums.needs if sums else _needs(neuron)
        source = plan.network.source_index[neuron.name]
        code, depth = (
            plan.codes[source - len(self._inputs)],
            plan.registers("history").widths[source],
        )

        # A thermometer of one lap loses the bits above the last that is read.
        firsts = [neuron.need.index(need) for need in needs]
        read = max([neuron.train_at, *firsts])
        width = code.width if access or (read and (code.binary or code.two_laps)) else read

        if neuron.name in plan.leading:
            self._lead(neuron, code, needs, width > 0, depth)
            return width
        recovery = neuron.recovery
        if sums:
            signals = self._late_sums(neuron, sums)
            if neuron.on_fire == "clear" and not access:
                recovery = max((window.stretch - 1 for window in sums.windows), default=0)
        else:
            ages = plan.early[neuron.name]
            self._early_sums(ages, needs)
            signals = len(needs) * (2 * len(ages) - 1)
        signals += sum(_compared(code, first) for first in firsts) + (neuron.on_fire == "mask")
        self._fire(neuron, code, width > 0, depth, recovery, signals)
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
        add("parallel.leading_flushes", 0.7)
        if counts:
            self._count(neuron, code, 1)

    def _early_sums(self, ages: list[list[Synapse]], needs: list[int]) -> None:
        for synapses in ages:
            sums = sums_of(synapses, needs, same)
            windows = sorted(sums.windows)
            for source, delay, stretch, _ in windows:
                self._read_early(source, delay + stretch)
                left = self._quads("early", source, delay, stretch)
                self._once((source, delay, stretch), "parallel.windows", gate_luts(left), 1)
            for need, part, luts in _thresholds(len(synapses), sums):
                # A window that stands twice matters to a count, but not to "all" or "any".
                whole = need in (1, len(synapses))
                key = (frozenset(windows), need > 1) if whole else (*windows, need)
                self._once(key, f"parallel.{part}", max(luts, windows[0].invert), 1)

    def _late_sums(self, neuron: Neuron, sums: Sums) -> int:
        """Returns how many signals are left for the hit to gather."""
        add, windows = self._tally.add, {window.plain() for window in sums.windows}
        gated = list(sums.sides.values()) == [1]
        # Before a plain gate, what is left of a window's last LUT serves that gate too.
        size = (lambda inputs: (inputs - 1) / 3) if gated else gate_luts
        for window in windows:
            if neuron.on_fire == "clear":
                add("parallel.cleared_windows", size(2 * min(window.stretch, LUT_INPUTS) - 1))
                add("parallel.long_windows", 0.6 * max(window.stretch - LUT_INPUTS, 0))
            else:
                left = self._quads("late", *window[:3])
                self._once(("late", window), "parallel.late_windows", size(left))
        if neuron.on_fire == "clear" and windows:
            longest = max(window.stretch for window in windows)
            add("parallel.clearings", 0.4 * max(longest - LUT_INPUTS, 0))
        # This is the slowest logic, so the mapper repeats some of it to save a level.
        add("parallel.late_copies", 0.5 * (neuron.name not in self._plan.stateless))
        if gated:
            add("parallel.late_copies", 0.3 * sum(window.stretch > 1 for window in windows))
            return len(windows)
        for _, part, luts in _thresholds(len(neuron.synapses), sums):
            add(f"parallel.late_{part}", luts)
        return len(sums.sides)

    def _quads(self, stage: str, source: str, delay: int, stretch: int) -> int:
        """Long windows that overlap share their first LUTs. Returns the signals left to gather."""
        if stretch <= LUT_INPUTS:
            return stretch
        count, rest = divmod(stretch, LUT_INPUTS)
        for quad in range(count):
            self._once((stage, source, delay // LUT_INPUTS + quad, "quad"), "parallel.quads", 1)
        return count + rest

    def _read_late(self, source: str, delay: int, stretch: int) -> None:
        """An input is read from a delayed copy: the same flip-flops as windows of one tick."""
        self.depths[source] = max(self.depths.get(source, 0), delay + stretch)
        for place in range(delay, delay + stretch) if source in self._inputs else ():
            self._once((source, place + 1, 1), "parallel.windows", 0, 1)

    def _fire(
        self, neuron: Neuron, code: CountCode, counts: bool, depth: int, recovery: int, signals: int
    ) -> None:
        """`signals` decide the hit. A few, or any with one use, go straight to where it is used."""
        add, flushed = self._tally.add, neuron.recovery <= FLUSH_CYCLES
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


def _needs(neuron: Neuron) -> list[int]:
    return list(dict.fromkeys(neuron.need))


def _thresholds(synapses: int, sums: Sums) -> Iterator[tuple[int, str, float]]:
    """Each need, with its part and LUTs. A neuron's later thresholds reuse some of its first."""
    first, distinct = True, len({window[:3] for window in sums.windows})
    for need, side in sums.sides.items():
        luts = 1 + max(sums.freedom - LUT_INPUTS, 0.5) * (0.5 + 0.55 * side)
        if side == 1 or distinct <= LUT_INPUTS:
            yield need, "gates", gate_luts(distinct)
            continue
        if synapses > SORTED_MAX:
            # Little is left of the adders where no need is more than one from an end.
            each = 1.7 if max(sums.sides.values()) > 2 else 0.7
            yield need, "adders", 1 + each * sums.freedom * first
        else:
            yield (need, "thresholds", luts) if first else (need, "more_thresholds", 0.6 * luts)
        first = False
