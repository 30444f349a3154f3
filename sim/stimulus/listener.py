"""Stimulus for an automaton that follows a network: that of each, in turns."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import State, Words
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Watch
from neurochip.sim.stimulus import Control, Script
from neurochip.sim.stimulus.automaton import milestones, scenes_of, take
from neurochip.sim.stimulus.encore import encore
from neurochip.sim.stimulus.network import default_ticks, film_of, near_training

__all__ = ["milestones", "stimulus"]

_DIRECT_TICKS = 2000
_ENCORE_TICKS = 200


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """Two lives with a `forget` between and a reset within each. Every stretch is the network's
    input, and then the automaton's own phrases, which reach it `direct`."""
    automaton, network = spec.table(AutomatonSpec), spec.table(NetworkSpec)
    usual = default_ticks(network)
    ticks = usual + min(usual, _DIRECT_TICKS) if ticks is None else ticks
    film, pursuer = film_of(spec, rng), film_of(spec, rng)
    scenes, covered = scenes_of(automaton, rng), Counter[str]()
    outputs: set[int] = set()

    def listening(words: Words) -> Words:
        """Now and then a flag falls on a tick, be it silent or not."""
        count = len(words["learn"])
        direct, start, replay = rng.random((3, count)) < 0.01
        symbols = rng.integers(2**automaton.symbol_bits, size=count)
        return words | {"symbol": symbols, "direct": direct, "start": start, "replay": replay}

    def phrases(count: int) -> Iterator[Words]:
        for words in film.batches(count):
            size = len(words["learn"])
            yield words | take(scenes, size) | {"direct": np.ones(size, bool)}

    def tally(words: Words, results: Words) -> None:
        heard, given = results["heard"] != 0, (words["direct"] | words["replay"]) != 0
        outputs.update(results["found"][heard].tolist())
        marks = {
            "symbols heard": heard,
            "symbols given or replayed": given,
            "ticks with no symbol": ~(heard | given),
            "alarms": results["alarm"],
        }
        covered.update({name: int(np.count_nonzero(mark)) for name, mark in marks.items()})

    def attempt(state: State, watch: Watch) -> tuple[State, Words]:
        trained = watch.reached["training"][1]
        if trained.all() and watch.changed["found"].all() and watch.changed["heard"].all():
            return {}, next(phrases(_ENCORE_TICKS + 4 * automaton.reach))
        wanted = np.union1d(np.flatnonzero(~trained), network.output_neurons)
        return near_training(spec, state, trained), listening(pursuer.pursue(wanted))

    ends = [ticks * share // 20 for share in (0, 9, 16, 19, 20)]
    controls = Control.RESET, Control.FORGET, Control.RESET, Control.STATE
    for (start, end), control in zip(pairwise(ends), controls, strict=True):
        direct = (end - start) * min(usual, _DIRECT_TICKS) // (usual + min(usual, _DIRECT_TICKS))
        for batches in map(listening, film.batches(end - start - direct)), phrases(direct):
            for words in batches:
                tally(words, (yield words))
        yield Control.STATE
        yield control
    if go_on:
        yield from encore(spec, 4 * ticks, attempt, tally)
    return dict(covered) | {"outputs": automaton.symbols, "outputs heard": len(outputs)}
