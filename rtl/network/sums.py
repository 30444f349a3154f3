"""How many of a parallel neuron's windows are active, made as early as its wiring allows."""

from amaranth import Cat, Module, Signal, Value

from neurochip.chip_spec.network.neuron import Neuron, Synapse
from neurochip.rtl.network.taps import Taps
from neurochip.rtl.network.threshold import thresholds, window

_MOST_AGES = 4


def sums_at_fire(
    m: Module, neuron: Neuron, taps: Taps, recovering: Value, name: str
) -> dict[int, Value]:
    """For each value in the `need` table, whether at least that many windows are active.

    A neuron that reads only inputs has its sums made a stage ahead. If it clears its latches,
    they depend on the age of its latest hit, which is not known by then. So they are made for
    every age, and the age picks among them at *fire*: a sum can only grow with the age, which
    makes that choice one more window. Where this would cost too much, or an inverted synapse
    breaks the order, everything happens at *fire*, at a lower clock.
    """
    needs = list(dict.fromkeys(neuron.need))
    clears = neuron.on_fire == "clear"
    ages = neuron.recovery + 1 if clears else 1
    inverts = any(synapse.invert and synapse.stretch > 1 for synapse in neuron.synapses)
    reads_inputs = all(taps.is_input(synapse.source) for synapse in neuron.synapses)

    def late(synapse: Synapse) -> Value:
        bits = taps.at_fire(synapse.source, synapse.delay, synapse.stretch)
        return _signed(synapse, window(bits, recovering) if clears else bits.any())

    def early(synapse: Synapse, age: int) -> Value:
        stretch = min(synapse.stretch, age + 1) if clears else synapse.stretch
        return _signed(synapse, taps.early_window(synapse.source, synapse.delay, stretch))

    if not reads_inputs or ages > _MOST_AGES or (clears and inverts):
        # Amaranth copies an expression for each use, so what is used often gets a signal.
        windows = Signal(len(neuron.synapses), name=f"{name}_windows")
        sums = Signal(len(needs), name=name)
        m.d.comb += windows.eq(Cat(late(synapse) for synapse in neuron.synapses))
        bits = [windows[index] for index in range(len(windows))]
        m.d.comb += sums.eq(Cat(thresholds(bits, needs).values()))
        return {need: sums[index] for index, need in enumerate(needs)}

    by_age = [thresholds([early(s, age) for s in neuron.synapses], needs) for age in range(ages)]
    at_least = {}
    for need in needs:
        sums = Signal(ages, name=f"{name}_at_least_{need}", reset_less=True)
        m.d.sync += sums.eq(Cat(reached[need] for reached in by_age))
        at_least[need] = window(sums, recovering)
    return at_least


def _signed(synapse: Synapse, seen: Value) -> Value:
    return ~seen if synapse.invert else seen
