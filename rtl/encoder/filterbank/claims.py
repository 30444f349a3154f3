"""Claims about the filter-bank encoder."""

from amaranth import Cat, Mux

from neurochip.chip_spec.encoder.filterbank.plan import WRITE
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.encoder.filterbank.core import FilterbankCore
from neurochip.rtl.formal.monitor import Monitor, case, implies, ones
from neurochip.rtl.formal.one_row import watch_row
from neurochip.rtl.formal.streams import Progress, watch_streams

_ARITHMETIC = ("resonator.acceleration", "envelope.above_floor")


def watch(monitor: Monitor, core: FilterbankCore) -> None:
    plan, sequencer = core.plan, core.sequencer
    chosen = monitor.any_constant(len(sequencer.row), usual=1)
    monitor.assume(chosen < plan.rows)
    contents = watch_row(monitor, core.ram, chosen)
    monitor.drive(core)

    busy, visiting, leaving = sequencer.busy, sequencer.visiting, sequencer.leaving
    monitor.lemma(ones(Cat(visiting, leaving, sequencer.done)) == busy + sequencer.done)
    monitor.lemma(~(busy & sequencer.done) & ~(sequencer.wipe_due & (busy | sequencer.done)))
    monitor.lemma(Mux(visiting, sequencer.row < plan.rows, sequencer.row == 0))
    clocks = case((visiting, sequencer.row), *((leaving[k], plan.rows + k) for k in range(WRITE)))
    held = busy & sequencer.answering | sequencer.done
    progress = Progress(held, Mux(busy, plan.rows + WRITE - clocks, 0))
    watch_streams(monitor, core, progress, *_ARITHMETIC)

    cleared = sequencer.clearing & (~busy | (clocks > chosen + WRITE))
    rests = (contents == 0) & (sequencer.phase == 0)
    holds = implies(cleared, rests) & implies(sequencer.clearing, sequencer.phase == 0)
    name = "a pause or a reset leaves no trace of the sound"
    monitor.claim(name, holds, cleared & sequencer.done, "a pause gets its result", *_ARITHMETIC)

    result = core.o.payload
    silent = core.o.valid & (~result[TICK] | sequencer.clearing)
    holds = implies(silent, result.pulses.as_value() == 0) & ~(
        sequencer.closing & sequencer.clearing
    )
    monitor.claim("only a frame's end has pulses", holds, silent, "a word has none", *_ARITHMETIC)
