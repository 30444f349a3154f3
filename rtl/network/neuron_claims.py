"""What is claimed of a neuron in either architecture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Mux, Value

from neurochip.rtl.formal.monitor import Monitor, implies


@dataclass(frozen=True)
class Watched:
    """One neuron in one clock."""

    count: Value
    legal: Value  # The count is one that a model could have.
    count_max: Value | int
    train_at: Value | int
    forgetting: Value
    fires: Value
    """A spike, or a raised `formed` output, is in the history for the first time."""
    supported: Value
    """The windows behind that spike were enough."""


def claim_neurons(
    monitor: Monitor, neurons: Sequence[Watched], shifts: Value, learns: bool
) -> None:
    legal, steady, lasting, quiet, earned = ([] for _ in range(5))
    saturates, trains, first_spike = [], [], []
    for n in neurons:
        monitor.assume(implies(monitor.first_clock, n.legal))  # Any saved state may be loaded.
        before = monitor.past(n.count)
        was_trained, trained = before >= n.train_at, n.count >= n.train_at
        exempt = n.forgetting | monitor.first_clock
        step = (
            (n.count == before) | (n.count == before + 1) | ~was_trained & (n.count + 1 == before)
        )
        legal.append(n.legal | n.forgetting)
        steady.append(step | exempt)
        lasting.append(implies(was_trained, trained) | exempt)
        quiet.append(implies(n.fires, trained))
        earned.append(implies(n.fires, n.supported))
        saturates.append(n.fires & (before == n.count_max) & ~exempt)
        trains.append(~was_trained & trained & ~exempt)
        first_spike.append(n.fires & ~was_trained)

    def claim(name: str, holds: list[Value], cover: list[Value], text: str) -> None:
        # Each rests on the counts being legal, which must be proved with it for induction to close.
        monitor.claim(name, Cat(*legal, *holds).all(), Cat(cover).any(), text)

    claim("counts never wrap", steady, saturates, "a neuron fires with its count at the maximum")
    if learns:
        claim("training is irreversible", lasting, trains, "a neuron becomes trained")
        claim("an untrained neuron never fires", quiet, first_spike, "a hit trains and fires")
    spikes = [n.fires for n in neurons]
    claim("a spike implies enough inputs in their windows", [*earned, shifts], spikes, "a spike")


def may_be_active(taps: Value, invert: Any, clears: Any) -> Value:
    """An inverted window is also active when clearing has wiped out all but its newest tap."""
    return Mux(invert, ~Mux(clears, taps[0], taps.any()), taps.any())
