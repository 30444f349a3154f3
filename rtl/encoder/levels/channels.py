"""Each channel's running mean, its slopes and their thresholds."""

from itertools import islice, pairwise
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.levels.plan import LevelsPlan
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import shape_of
from neurochip.rtl.lib.logic import reaches, registered


class Channels(Block):
    """Smooths each measurement, and compares it and its slopes with constants.

    Ports
    -----
    samples, sampled
        A measurement for each channel, and that they count.
    started, tick
        With `sampled`: the example has had samples before, and these make a tick.
    pulses
        The thresholds that the tick of two clocks ago meets.
    """

    samples: Any
    sampled: Signal
    started: Signal
    tick: Signal
    pulses: Signal

    def __init__(self, plan: LevelsPlan) -> None:
        self.table = plan.table
        flags = {"sampled": In(1), "started": In(1), "tick": In(1)}
        samples, pulses = shape_of(plan.word["samples"]), len(self.table.comparisons)
        super().__init__({"samples": In(samples), **flags, "pulses": Out(pulses)})
        self.smooth = self.add_registers(plan.registers("smooth"))
        self.past = self.add_registers(plan.registers("past"))

    def build(self, m: Module) -> None:
        table, shift = self.table, self.table.smoothing
        with m.If(self.sampled):
            for smooth, sample in zip(self.smooth.rows, self.samples, strict=True):
                mean = smooth - smooth[shift:] + sample
                m.d.sync += smooth.eq(Mux(self.started, mean, sample << shift) if shift else sample)

        shifting = registered(m, self.sampled & self.tick, "shifting", reset=True)
        continuing = registered(m, self.started, "continuing")
        values, rows = [smooth[shift:] for smooth in self.smooth.rows], iter(self.past.rows)
        pasts = [list(islice(rows, depth)) for depth in table.depths]
        with m.If(shifting):
            for value, past in zip(values, pasts, strict=True):
                m.d.sync += past[0].eq(value)
                # An example's first value fills its history, so that it opens with no slope.
                for newer, older in pairwise(past):
                    m.d.sync += older.eq(Mux(continuing, newer, value))

        # Slopes are kept in offset binary, so that they compare as levels do.
        zero = 1 << table.bits
        measures: dict[tuple[int, int], Value] = {}
        for _, channel, lag, _ in table.comparisons:
            if not lag:
                measures[channel, lag] = pasts[channel][0]
            elif (channel, lag) not in measures:
                change = (values[channel] - pasts[channel][lag - 1])[: table.bits + 1]
                slope = registered(m, Mux(continuing, change, 0), f"slope_{channel}_lag_{lag}")
                measures[channel, lag] = Cat(slope[:-1], ~slope[-1])
        m.d.comb += self.pulses.eq(
            Cat(
                reaches(measures[channel, lag], code + zero * bool(lag))
                for _, channel, lag, code in table.comparisons
            )
        )
