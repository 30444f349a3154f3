"""The neuron that each lane of the folded core has: stages 4 to 7 of its pipeline."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered, total
from neurochip.rtl.network.sources import source_histories


class FoldedNeuron(wiring.Component):
    """The neuron's equations as a pipeline, with every setting read from a wiring and a profile.

    It takes a neuron every clock: its `wiring`, `profile`, `count`, `recovering` and `sources`.
    Three clocks later, `output` is its O[t+1], `is_output` says whether that is to be reported,
    and `next_count` and `next_recovering` are its new state. `learning` and `leaking` must hold
    by then. It keeps nothing, and needs no reset.
    """

    wiring: Any
    profile: Any
    sources: Any
    count: Signal
    recovering: Signal
    learning: Signal
    leaking: Signal
    output: Signal
    is_output: Signal
    next_count: Signal
    next_recovering: Signal

    def __init__(self, plan: FoldedPlan) -> None:
        self.sizes = sizes = plan.sizes
        count, recovering = sizes.count_bits, sizes.recovery_bits
        super().__init__(
            {"wiring": In(struct(sizes.wiring)), "profile": In(struct(sizes.profile))}
            | {"sources": In(source_histories(sizes)), "learning": In(1), "leaking": In(1)}
            | {"count": In(count), "recovering": In(recovering)}
            | {"next_count": Out(count), "next_recovering": Out(recovering)}
            | {"output": Out(1), "is_output": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sizes, stretch, fine = self.sizes, self.sizes.longest_stretch, self.sizes.fine_bits
        profile, count = self.profile, self.count

        # Stage 4: which sums would suffice, and the coarse shift of each history by its lag.
        # Recovery counts down from all ones, so its inverse is the age of the latest clearing.
        masked = ~profile.clears & (self.recovering == sizes.recovery)
        enough = Cat(0, *((count >= start) & ~masked for start in profile.suffices_from))
        suffices = delayed(m, enough, 2, "suffices")
        age = ~self.recovering | ~profile.clears.replicate(len(self.recovering))
        shifted = []
        for index, synapse in enumerate(self.wiring.synapses):
            coarse = self.sources[index] >> synapse.lag[fine:].shift_left(fine)
            near = registered(m, coarse[: sizes.near_bits], f"near_{index}")
            reach = _up_to(synapse.extra, stretch) & _up_to(age, stretch)
            shifted.append((near, registered(m, reach, f"reach_{index}")))
        gate_open: Value = Const(1)
        for gate in self.wiring.gates:
            seen = self.sources[sizes.synapses].bit_select(gate.lag, 1)
            gate_open = delayed(m, seen | ~gate.used, 3, "gate_open")

        # Stage 5: the fine shift and the windows a_i, and where the count stands.
        wired = registered(m, self.wiring, "wiring_at_5")
        profile, count = registered(m, profile, "profile_at_5"), registered(m, count, "count_at_5")
        windows = Cat(
            synapse.used & (((near >> synapse.lag[:fine])[:stretch] & reach).any() ^ synapse.invert)
            for synapse, (near, reach) in zip(wired.synapses, shifted, strict=True)
        )
        active = registered(m, windows, "active")
        trained = delayed(m, count >= profile.train_at, 2, "trained")
        nearly = delayed(m, count + 1 == profile.train_at, 2, "nearly")
        saturated = delayed(m, count == profile.count_max, 2, "saturated")

        # Stage 6: b.
        hit = registered(m, suffices.bit_select(total(active), 1), "hit")

        # Stage 7: N, l, c and O.
        profile, count = delayed(m, profile, 2, "profile"), delayed(m, count, 2, "count")
        recovering = delayed(m, self.recovering, 3, "recovering")
        counted = hit & self.learning
        formed = trained | counted & nearly
        fires = hit & formed
        falls = self.leaking & ~hit & ~trained & count.any()
        fading = recovering - recovering.any()
        m.d.comb += [
            self.output.eq(Mux(profile.shows_formed, formed, fires) & gate_open),
            self.is_output.eq(delayed(m, wired.is_output, 2, "is_output")),
            self.next_count.eq(Mux(counted & ~saturated, count + 1, Mux(falls, count - 1, count))),
            self.next_recovering.eq(Mux(Mux(profile.clears, hit, fires), sizes.recovery, fading)),
        ]
        return m


def _up_to(last: Value, width: int) -> Value:
    """Ones in bits 0 to `last`."""
    return ~(Const(-2, width) << last)[:width]
