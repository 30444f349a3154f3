"""The one neuron that the folded core has: stages 4 to 7 of its pipeline."""

from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Value

from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.rtl.lib.logic import total
from neurochip.rtl.network.stages import Staged


@dataclass(frozen=True)
class Turn:
    """What the RAMs hold for the neuron whose turn it is. `sources` are histories at stage 4."""

    wiring: Staged
    profile: Staged
    count: Staged
    recovering: Staged
    sources: list[Value]
    learning: Value
    leaking: Value


@dataclass(frozen=True)
class Outcome:
    """O[t+1], N[t+1] and the recovery left, at stage 7."""

    output: Value
    count: Value
    recovering: Value


def take_turn(m: Module, shape: FoldedSizes, turn: Turn) -> Outcome:
    """The neuron's equations, with every setting read from its wiring and profile."""
    profile, count, recovering = turn.profile, turn.count, turn.recovering

    # Stage 4: what the count and the recovery allow.
    starts = profile[4].suffices_from
    masked = ~profile[4].clears & (recovering[4] == shape.recovery)
    enough = Cat(0, *((count[4] >= starts[k]) & ~masked for k in range(shape.synapses)))
    suffices = Staged(m, "suffices", enough, 4)
    trained = Staged(m, "trained", count[5] >= profile[5].train_at, 5)
    nearly = Staged(m, "nearly", count[5] + 1 == profile[5].train_at, 5)
    saturated = Staged(m, "saturated", count[5] == profile[5].count_max, 5)
    age = ~recovering[4] | ~profile[4].clears.replicate(len(recovering[4]))

    # Stages 4 and 5: the windows.
    windows = [_window(m, shape, turn, lane, age) for lane in range(shape.synapses)]
    active = Staged(m, "active", Cat(windows), 5)
    gate_open: Value = Const(1)
    if shape.gates:
        gate = turn.wiring[4].gates[0]
        gate_open = Staged(m, "gate", turn.sources[-1].bit_select(gate.lag, 1) | ~gate.used, 4)[7]

    # Stage 6: b.
    hit = Staged(m, "hit", suffices[6].bit_select(total(active[6]), 1), 6)[7]

    # Stage 7: N, l, c and O.
    counted = hit & turn.learning
    formed = trained[7] | counted & nearly[7]
    fires = hit & formed
    falls = turn.leaking & ~hit & ~trained[7] & count[7].any()
    fading = recovering[7] - recovering[7].any()
    return Outcome(
        output=Mux(profile[7].shows_formed, formed, fires) & gate_open,
        count=Mux(counted & ~saturated[7], count[7] + 1, Mux(falls, count[7] - 1, count[7])),
        recovering=Mux(Mux(profile[7].clears, hit, fires), shape.recovery, fading),
    )


def _window(m: Module, shape: FoldedSizes, turn: Turn, lane: int, age: Value) -> Value:
    """a_i at stage 5. The history is shifted by the lag in two steps, coarse and fine."""
    early, late = (turn.wiring[stage].synapses[lane] for stage in (4, 5))
    fine_bits, stretch = min(2, shape.delay_bits), shape.longest_stretch
    coarse = turn.sources[lane] >> early.lag[fine_bits:].shift_left(fine_bits)
    near = Staged(m, f"near_{lane}", coarse[: stretch + (1 << fine_bits) - 1], 4)
    reach = _up_to(early.extra, stretch) & _up_to(age, stretch)
    counts = Staged(m, f"reach_{lane}", reach, 4)
    taps = (near[5] >> late.lag[:fine_bits])[:stretch]
    return late.used & ((taps & counts[5]).any() ^ late.invert)


def _up_to(last: Value, width: int) -> Value:
    """Ones in bits 0 to `last`."""
    return ~(Const(-2, width) << last)[:width]
