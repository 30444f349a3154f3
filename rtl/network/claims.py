"""Claims about neurons. The monitors count in plain binary and share no logic with the cores."""

from amaranth import Cat, Const, Mux, Signal, Value

from neurochip.chip_spec.network.parallel import CountCode
from neurochip.rtl.formal.monitor import Monitor, implies, ones
from neurochip.rtl.formal.streams import watch_streams
from neurochip.rtl.network.folded import FoldedCore
from neurochip.rtl.network.folded_claims import watch_folded, watch_layer
from neurochip.rtl.network.layer import LayerCore
from neurochip.rtl.network.neuron_claims import Watched, claim_neurons, may_be_active
from neurochip.rtl.network.parallel import ParallelCore


def watch(monitor: Monitor, core: ParallelCore | FoldedCore | LayerCore) -> None:
    if isinstance(core, FoldedCore):
        watch_streams(monitor, core, watch_folded(monitor, core))
    elif isinstance(core, LayerCore):
        watch_streams(monitor, core, watch_layer(monitor, core))
    else:
        _watch_parallel(monitor, core)
        watch_streams(monitor, core, None)


def _watch_parallel(monitor: Monitor, core: ParallelCore) -> None:
    monitor.drive(core)
    network, past = core.plan.network, monitor.past
    inputs, rows = len(network.inputs), core.histories.history.rows
    monitor.start_anywhere(*rows, *core.neurons.counts.rows, *core.neurons.recovering.rows)
    forgetting = monitor.trail(core.forget, core.plan.sweep_cycles + 2).any()

    # The histories as they stood for the tick whose result is at the output.
    then = [past(row, 2 if source < inputs else 1) for source, row in enumerate(rows)]
    ticked = monitor.trail(core.i.valid & core.i.ready, 2, reset=True)[-1]
    newest = [past(core.i.payload.pulses[source], 2) for source in range(inputs)]
    shifts = [
        implies(ticked, row == Cat(pulse, past(row))[: len(row)])
        for pulse, row in zip(newest, rows, strict=False)
    ] + [implies(core.o.valid, row[1:] == past(row)[:-1]) for row in rows[inputs:]]

    watched = []
    for index, (neuron, counter) in enumerate(zip(network.neurons, core.plan.codes, strict=True)):
        code, own = core.neurons.counts[index], rows[inputs + index]
        count = Signal(range(2 * neuron.count_max + 2))
        value, whole = _decoded(counter, code)
        monitor.m.d.comb += count.eq(value)
        windows = []
        for synapse in neuron.synapses:
            taps = then[network.source_index[synapse.source]][synapse.delay :][: synapse.stretch]
            windows.append(may_be_active(taps, synapse.invert, neuron.on_fire == "clear"))
        total, before = ones(Cat(windows)), past(count)
        enough = Cat(
            (before >= neuron.need.index(n)) & (total >= n) for n in set(neuron.need)
        ).any()
        fires = core.o.valid & own[:1].any()
        supported = enough | (neuron.output == "formed")
        watched.append(
            Watched(count, whole, neuron.count_max, neuron.train_at, forgetting, fires, supported)
        )
    learns = any(neuron.train_at for neuron in network.neurons)
    claim_neurons(monitor, watched, Cat(shifts).all(), learns)


def _decoded(counter: CountCode, code: Value) -> tuple[Value, Value]:
    """The count that a code stands for, and whether it stands for one."""
    if counter.binary:
        return code, code <= counter.count_max
    count: Value = Const(0)
    matches = [code == counter.pack(step) for step in range(counter.steps + 1)]
    for step, match in enumerate(matches):
        count = Mux(match, min(step, counter.count_max), count)
    return count, Cat(matches).any()
