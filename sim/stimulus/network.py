"""Stimulus that makes a network's neurons train and fire, and just miss."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import StageState, State, Words
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.sim.coverage import Milestones, Watch
from neurochip.sim.stimulus import Control, Preset, Script
from neurochip.sim.stimulus.encoder.alone import raw_words, words_a_tick
from neurochip.sim.stimulus.encore import encore
from neurochip.sim.stimulus.rewiring import random_like

_BATCH_CELLS = 1 << 22
_PLANT_PULSES = 512
_STOCK = 256
_LONG_RUN = 1500  # A shorter one needs its ticks to train the network itself.
_GUEST_TICKS, _MOST_GUESTS = 60, 48
_PURSUED = 8
_MOST_RAW_WORDS = 16_384
_RAW_BATCH = 4096


def stimulus(spec: Spec, ticks: int | None, rng: np.random.Generator, go_on: bool) -> Script:
    """The network's own lives. A folded core spends the end of the run on other networks."""
    network = spec.table(NetworkSpec)
    if spec.encoder:
        usual = min(default_ticks(network) * words_a_tick(spec), _MOST_RAW_WORDS)
        ticks = usual if ticks is None else ticks
        return (yield from _lives(spec, ticks, Signal(spec, rng), 8 * ticks if go_on else 0))
    ticks = default_ticks(network) if ticks is None else ticks
    spare = 0
    if network.architecture == "folded" and not spec.bus:
        spare = ticks * 2 // 3 if ticks >= _LONG_RUN else ticks // 5
    film = Film(network, rng)
    if ticks < min(_LONG_RUN, 8 * len(network.neurons)):
        film.open_with_flood(ticks // 3)
    # Four times the reach leaves room for a pattern, however long its delays.
    further = max(2 * ticks, 4 * max(network.history_depths)) if go_on else 0
    coverage = yield from _lives(spec, ticks - spare, film, further)
    guests = min(-(-spare // _GUEST_TICKS), _MOST_GUESTS)
    for number in range(guests):
        guest = random_like(spec, rng)
        film = Film(guest.table(NetworkSpec), rng, plain=True)
        yield Control.FORGET
        yield Control.RESET
        yield guest
        for words in film.batches((spare + number) // guests):  # noqa: UP028
            yield words  # With `yield from`, the results would be sent on to the film.
    return coverage


def milestones(network: NetworkSpec, state: StageState) -> Milestones:
    names = network.sources[len(network.inputs) :]
    return {"training": (names, state["counts"] >= _train_at(network))}


def near_training(spec: Spec, state: State, trained: NDArray[np.bool_]) -> State:
    """Counts that leave a neuron one hit short of training, unless it has been seen `trained`."""
    counts = state["network"]["counts"]
    near = np.maximum(counts, _train_at(spec.table(NetworkSpec)) - ~trained)
    return {"network": {"counts": near.astype(counts.dtype)}}


def _train_at(network: NetworkSpec) -> NDArray[np.int64]:
    return np.array([neuron.train_at for neuron in network.neurons])


def _lives(spec: Spec, ticks: int, film: "Film | Signal", further: int) -> Script:
    """Two lives with a `forget` between, the first the longer, and a reset within each.

    Up to `further` ticks then go to the neurons that have not trained or fired.
    """
    network, train_at = film.network, _train_at(film.network)
    trained = np.zeros(len(train_at), bool)
    spikes = np.zeros(len(network.output_names), np.int64)
    frozen = 0

    def count(words: Words, results: Words) -> None:
        nonlocal spikes, frozen
        spikes += np.asarray(results["spikes"]).sum(axis=0, dtype=np.int64)
        frozen += int(np.count_nonzero(~words["learn"]))

    ends = [ticks * share // 20 for share in (0, 9, 16, 19, 20)]
    controls = Control.RESET, Control.FORGET, Control.RESET, None
    for start, end, control in zip(ends, ends[1:], controls, strict=False):
        for words in film.batches(end - start):
            count(words, (yield words))
        state = yield Control.STATE
        trained |= state["network"]["counts"] >= train_at
        if start == 0 and train_at.any() and not trained[train_at > 0].any():
            yield Preset(near_training(spec, state, trained))
        if control:
            yield control
    if further:
        pursuer = film_of(spec, film.rng.spawn(1)[0])
        watch = yield from encore(spec, further, partial(_attempt, spec, pursuer), count)
        trained |= watch.reached["training"][1]
    return {
        "neurons": len(trained),
        "neurons trained": int(trained.sum()),
        "outputs": len(spikes),
        "outputs that fired": int(np.count_nonzero(spikes)),
        "spikes": int(spikes.sum()),
        "ticks without learning": frozen,
    }


def _attempt(spec: Spec, film: "Film | Signal", state: State, watch: Watch) -> tuple[State, Words]:
    """From near training, the patterns of some neurons that have yet to train or to change."""
    trained = watch.reached["training"][1]
    still = np.array(film.network.output_neurons)[~watch.changed["spikes"]]
    words = film.pursue(np.union1d(np.flatnonzero(~trained), still))
    return near_training(spec, state, trained), words


def film_of(spec: Spec, rng: np.random.Generator) -> "Film | Signal":
    """An endless input for the spec's network, through its encoder if it has one."""
    return Signal(spec, rng) if spec.encoder else Film(spec.table(NetworkSpec), rng)


def default_ticks(network: NetworkSpec) -> int:
    """Enough to fill the histories and the counts many times, within a short run."""
    longest_count = max(neuron.count_max for neuron in network.neurons)
    wanted = max(4000, 20 * max(network.history_depths), 40 * longest_count)
    if network.architecture == "folded":  # There a tick takes a clock for each source.
        return max(200, min(wanted, 100_000 // (len(network.sources) + 14)))
    return min(wanted, 20_000)


class Signal:
    """In place of a film, where an encoder stands before the network: that encoder's own words."""

    def __init__(self, spec: Spec, rng: np.random.Generator) -> None:
        self.spec, self.network, self.rng = spec, spec.table(NetworkSpec), rng

    def batches(self, count: int) -> Iterator[Words]:
        """The next words, with learning off now and then."""
        for first in range(0, count, _RAW_BATCH):
            words = raw_words(self.spec, size := min(_RAW_BATCH, count - first), self.rng)
            yield words | {"learn": np.repeat(self.rng.random(size // 8 + 1) > 0.1, 8)[:size]}

    def pursue(self, neurons: NDArray[np.intp]) -> Words:
        """No pulse can be planted behind an encoder, so this leaves the search to `encore`."""
        ticks = 4 * max(8, *self.network.history_depths)
        count = min(max(256, ticks * words_a_tick(self.spec)), _RAW_BATCH)
        return raw_words(self.spec, count, self.rng) | {"learn": np.ones(count, bool)}


class Film:
    """An endless input: scenes of noise at many densities, and of neurons' own patterns."""

    def __init__(
        self, network: NetworkSpec, rng: np.random.Generator, *, plain: bool = False
    ) -> None:
        self.network, self.rng = network, rng
        self._scenes = self._plain_scenes() if plain else self._all_scenes()
        self._left = np.zeros((0, len(network.inputs)), np.uint8)

    def open_with_flood(self, ticks: int) -> None:
        """Where there is no time for each neuron's own pattern, dense noise trains most at once."""
        self._left = self._noise(ticks, 0.9)

    def batches(self, ticks: int) -> Iterator[Words]:
        """The next ticks, with learning off now and then."""
        longest = 4096 if ticks < 1 << 17 else 1 << 16
        size = max(64, min(longest, _BATCH_CELLS // len(self.network.sources)))
        for first in range(0, ticks, size):
            count = min(size, ticks - first)
            learn = np.repeat(self.rng.random(count // 8 + 1) > 0.1, 8)[:count]
            yield {"pulses": self._take(count), "learn": learn & (self.rng.random(count) > 0.05)}

    def pursue(self, neurons: NDArray[np.intp]) -> Words:
        """The patterns of a few of `neurons`, time for them to take effect, and some noise."""
        rng = self.rng
        chosen = rng.permutation(neurons)[: rng.choice([1, _PURSUED, _PURSUED])].tolist()
        repeats = int(rng.choice([1, 3, 12]))
        scenes = [self._patterns([index], repeats, settle=True) for index in chosen]
        pulses = np.concatenate([*scenes, self._noise(24, rng.choice([0.1, 0.5, 0.9, 1]))])
        return {"pulses": pulses, "learn": np.ones(len(pulses), bool)}

    def _take(self, ticks: int) -> NDArray[np.uint8]:
        parts, have = [self._left], len(self._left)
        while have < ticks:
            parts.append(next(self._scenes))
            have += len(parts[-1])
        film = np.concatenate(parts) if len(parts) > 1 else self._left
        taken, self._left = film[:ticks], film[ticks:]
        return taken

    def _plain_scenes(self) -> Iterator[NDArray[np.uint8]]:
        """Noise alone, mostly so sparse that one pulse decides a long window."""
        while True:
            yield self._noise(20, self.rng.choice([0.05, 0.1, 0.2, 0.6]))

    def _all_scenes(self) -> Iterator[NDArray[np.uint8]]:
        """Patterns are slow to make, so a long run shuffles a stock of scenes under fresh noise."""
        stock, cells = [], 0
        for scene in self._new_scenes():
            yield scene
            stock.append(scene)
            if (cells := cells + scene.size) > _BATCH_CELLS or len(stock) > _STOCK:
                break
        while True:
            film = np.concatenate([stock[index] for index in self.rng.permutation(len(stock))])
            flips = self.rng.integers(film.size, size=film.size // 100)
            film.reshape(-1)[flips] ^= 1
            yield film

    def _new_scenes(self) -> Iterator[NDArray[np.uint8]]:
        rng, neurons = self.rng, len(self.network.neurons)
        reach = max(self.network.history_depths)
        while True:
            for group in np.array_split(rng.permutation(neurons), min(neurons, 16)):
                yield self._noise(int(rng.integers(8, 48)), rng.choice([0.1, 0.25, 0.5, 0.75]))
                yield self._patterns(group[:8].tolist())
                if rng.random() < 0.2:
                    yield self._noise(reach + int(rng.integers(8, 48)), rng.choice([0, 0.9, 1]))

    def _noise(self, ticks: int, density: float) -> NDArray[np.uint8]:
        return (self.rng.random((ticks, len(self.network.inputs))) < density).astype(np.uint8)

    def _patterns(
        self, neurons: list[int], repeats: int | None = None, *, settle: bool = False
    ) -> NDArray[np.uint8]:
        """A few repeats of each neuron's pattern, some of them with a pulse missing or moved.

        With `settle`, the scene lasts until the last hit is due.
        """
        rng, pulses, hit = self.rng, [], 0
        for index in neurons:
            neuron = self.network.neurons[index]
            hit = int(rng.integers(8))
            for _ in range(repeats or min(neuron.count_max + 2, 24)):
                pattern = list(self._causes(index, hit, [_PLANT_PULSES]))
                if pattern and rng.random() < 0.3:
                    tick, source = pattern.pop(rng.integers(len(pattern)))
                    pattern += [(tick + int(rng.integers(-2, 3)), source)][: rng.integers(2)]
                pulses += pattern
                hit += neuron.recovery + 1 + int(rng.integers(4))
        if not pulses:
            return self._noise(8, 0)
        times, sources = np.array(pulses).T
        end = max(times.max(), hit) if settle else times.max()
        scene = self._noise(int(end - times.min()) + 4, rng.choice([0, 0, 0.02]))
        scene[times - times.min(), sources] = 1
        return scene

    def _causes(self, index: int, tick: int, budget: list[int]) -> Iterator[tuple[int, int]]:
        """Input pulses (tick, input) that hit a neuron at `tick`, through the neurons it reads."""
        neuron, inputs = self.network.neurons[index], len(self.network.inputs)
        wanted = [
            (synapse.source, tick - synapse.delay - int(self.rng.integers(synapse.stretch)))
            for synapse in neuron.synapses
            if not synapse.invert
        ]
        below = []
        for name, when in wanted + ([(neuron.gate, tick)] if neuron.gate else []):
            source = self.network.source_index[name]
            if source < inputs:
                yield when, source
            else:
                below.append((source - inputs, when - 1))
        budget[0] -= len(wanted) + 8  # This ends the walk around a loop.
        for source, when in below:
            if budget[0] > 0 and tick - when < 8192:
                yield from self._causes(source, when, budget)
