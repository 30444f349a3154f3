"""Each template against its definition in docs/reference/keys.md, on random films."""

import json
import zipfile
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.network.templates import Succession
from neurochip.chip_spec.network.templates.windows import with_plain_window
from neurochip.golden_model import state_file

INPUTS, TICKS = "abcd", 120
RELEASED = Path(__file__).parents[1] / "states" / "format1_rewired"
seeds = pytest.mark.parametrize("seed", range(12))


class Trial:
    """A random film, and templates run on it. Ticks are those of the pulses that cause a spike."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.film = self.rng.random((TICKS, len(INPUTS))) < (0.1, 0.25, 0.5)[seed % 3]
        self.pulses = {s: set(np.flatnonzero(self.film[:, i])) for i, s in enumerate(INPUTS)}

    def sources(self, count, replace=False):
        return self.rng.choice(list(INPUTS), count, replace).tolist()

    def number(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def run(self, template, **keys):
        entry = {"template": template, "name": "n"} | keys
        network = {"inputs": list(INPUTS), "neurons": [entry], "defaults": {"train_at": 0}}
        spec = neurochip.parse({"name": "t", "network": network})
        spikes = np.asarray(neurochip.open(spec).run(self.film)).T
        names = spec.network.output_names
        return {name: set(np.flatnonzero(row)) for name, row in zip(names, spikes, strict=True)}

    def coincidences(self, windows, absent=()):
        """Ticks at which each (source, least age, most age) has a pulse, and none of `absent`.

        A spike spends the pulses that have entered their windows by then.
        """
        ticks, last = set(), -TICKS

        def has(tick, source, least, most):
            ages = range(least, most + 1)
            return any(tick - a in self.pulses[source] and tick - a + least > last for a in ages)

        for tick in range(TICKS):
            if all(has(tick, *w) for w in windows) and not any(has(tick, *w) for w in absent):
                ticks.add(last := tick)
        return ticks

    def follow(self, over, within):
        ends = self.pulses[over[0]]
        for source in over[1:]:
            ends = {t for t in self.pulses[source] if any(1 <= t - e <= within for e in ends)}
        return ends


@seeds
@pytest.mark.parametrize("within", [1, 2, 3, 4, 5, 9, 1024])
def test_a_succession_fires_exactly_when_its_sources_have_come_in_order(seed, within):
    trial = Trial(seed)
    over = trial.sources(trial.number(2, 5), replace=True)
    assert trial.run("succession", over=over, within=within) == {"n": trial.follow(over, within)}


@pytest.mark.parametrize("within", [2, 6])
def test_the_need_of_a_succession_counts_its_beginning_and_its_last_source(within):
    trial, keys = Trial(1), {"over": list("abc"), "within": within}
    assert trial.run("succession", need=2, **keys) == {"n": trial.follow("abc", within)}
    begun = {t + age for t in trial.follow("ab", within) for age in range(1, within + 1)}
    either = {t for t in begun | trial.pulses["c"] if t < TICKS}
    assert trial.run("succession", need=1, **keys) == {"n": either}


@seeds
def test_spatial(seed):
    trial = Trial(seed)
    *over, without = trial.sources(3)
    stretch = trial.number(1, 3)
    wanted = trial.coincidences([(s, 0, stretch - 1) for s in over], [(without, 0, stretch - 1)])
    assert trial.run("spatial", over=over, without=without, stretch=stretch) == {"n": wanted}


@seeds
def test_spatiotemporal(seed):
    trial = Trial(seed)
    over, jitter = trial.sources(3 if seed % 2 else 1), trial.number(0, 2)
    at = [trial.number(0, 9) for _ in range(3)]
    ages = [max(at) + jitter - tick for tick in at]
    windows = [(over[i % len(over)], age - jitter, age + jitter) for i, age in enumerate(ages)]
    found = trial.run("spatiotemporal", over=over, at=at, jitter=jitter)
    assert found == {"n": trial.coincidences(windows)}


@seeds
def test_bank(seed):
    trial = Trial(seed)
    over = trial.sources(trial.number(1, 3))
    shortest, step, repeats = trial.number(1, 3), trial.number(1, 3), trial.number(1, 2)
    pairs, wanted = list(combinations(over, 2)) or [over * 2], {}
    for (first, second), d in product(pairs, range(shortest, 8, step)):
        earlier = [(first, k * d, k * (d + step - 1)) for k in range(1, repeats + 1)]
        name = f"n.{first}.{second}.{d}" if len(over) > 2 else f"n.{d}"
        wanted[name] = trial.coincidences([*earlier, (second, 0, 0)])
    keys = {"shortest": shortest, "longest": 7, "step": step, "repeats": repeats}
    assert trial.run("bank", over=over, **keys) == wanted


@seeds
def test_grid(seed):
    trial = Trial(seed)
    sources, stretch = trial.sources(4), trial.number(1, 3)
    axes = sources[:2], sources[2:]
    wanted = {
        f"n.{i}.{j}": trial.coincidences([(s, 0, stretch - 1) for s in (axes[0][i], axes[1][j])])
        for i, j in product(range(2), repeat=2)
    }
    assert trial.run("grid", axes=axes, stretch=stretch) == wanted


@seeds
def test_ring(seed):
    trial = Trial(seed)
    *over, erase = trial.sources(trial.number(2, 4))
    length = trial.number(1, 5)
    wanted = {f"n.{index}": set() for index in range(length)}
    for start in set().union(*(trial.pulses[source] for source in over)):
        for tick in range(start, min(t for t in {*trial.pulses[erase], TICKS} if t >= start)):
            wanted[f"n.{(tick - start) % length}"].add(tick)
    assert trial.run("ring", over=over, length=length, erase=erase) == wanted


@seeds
def test_knowledge(seed):
    trial, wanted = Trial(seed), {}
    pulses = trial.pulses
    for image in "ab":
        after = {t + 1 for t in pulses[image] & pulses["c"] if t + 1 < TICKS} - pulses["d"]
        wanted |= {f"n.{image}.c.then.{later}": after & pulses[later] for later in "ab"}
        wanted[f"n.{image}.c.displaces"] = after - pulses[image]
    assert trial.run("knowledge", actions="c", start="d") == wanted


@seeds
def test_random_under_layers(seed):
    trial = Trial(seed)
    below = {"template": "random", "size": 2, "synapses": 2, "max_delay": 3, "seed": seed}
    network = {"inputs": list(INPUTS), "neurons": [below | {"name": "n.1"}]}
    neurons = neurochip.parse({"name": "t", "network": network}).network.neurons
    wanted = {}
    for neuron in neurons:
        windows = [(s.source, s.delay, s.delay) for s in neuron.synapses]
        assert len({w[0] for w in windows}) == 2 and all(w[1] <= 3 for w in windows)
        wanted[neuron.name] = trial.coincidences(windows)
    wanted["n.2"] = {t + 1 for t in wanted["n.1.0"] & wanted["n.1.1"] if t + 1 < TICKS}
    assert trial.run("layers", layers=[below, {"template": "spatial"}]) == wanted


@pytest.mark.parametrize("within", [1, 2, 3, 4, 1024])
def test_a_link_is_shown_to_the_analysers_as_a_window_and_a_pulse(within):
    entry = {"template": "succession", "name": "n", "over": list("abc"), "within": within}
    spec = neurochip.parse({"name": "t", "network": {"inputs": list("abc"), "neurons": [entry]}})
    neurons = {neuron.name: neuron for neuron in spec.network.neurons}
    plain = {name: with_plain_window(neuron, neurons.get) for name, neuron in neurons.items()}
    links = [(s.source, s.delay, s.stretch) for n in ("n.2", "n") for s in plain.pop(n).synapses]
    assert links == [("a", 1, within), ("b", 0, 1), ("n.2", 0, within), ("c", 0, 1)]
    assert all(neuron is neurons[name] for name, neuron in plain.items())


def test_successions_saved_in_format_1_keep_their_counts_and_their_pulses_in_flight():
    """The file was saved by the first release after this film: two words, and half of a third."""
    spec = neurochip.load(RELEASED / "successions.toml")
    film = np.zeros((27, 4), int)
    film[[0, 1, 2, 3, 10, 11, 12, 13, 24, 25], [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]] = 1
    unbroken = neurochip.open(spec)
    unbroken.run(film)
    migrated = state_file.load_state(RELEASED / "successions.npz", spec)
    for name, array in unbroken.engine.state()["network"].items():
        assert np.array_equal(migrated["network"][name], array), name
    rows, columns = neurochip.open(spec, state=migrated).run(np.eye(4, dtype=int)[2:]).events()
    fired = {(row, spec.network.output_names[c]) for row, c in zip(rows, columns, strict=True)}
    assert {(0, "short"), (1, "long"), (1, "slow"), (0, "masked")} <= fired


@pytest.mark.parametrize("over", ["ac", "abc"])
@pytest.mark.parametrize("cut", range(2, 10))
def test_a_window_that_was_open_in_format_1_closes_on_time(over, cut, tmp_path, monkeypatch):
    entry = {"template": "succession", "name": "n", "over": list(over), "within": 5, "train_at": 0}
    table = {"name": "t", "network": {"inputs": list("abc"), "neurons": [entry]}}
    film = np.zeros((14, 3), int)
    film[0, 0] = film[1, 1] = film[cut:, 2] = 1
    with monkeypatch.context() as released:
        released.setattr(Succession, "keeps_windows", False)
        old = neurochip.parse(table)
    chip = neurochip.open(old)
    chip.run(film[:cut])
    np.savez(path := tmp_path / "state.npz", **chip.engine.state()["network"])  # Flat names.
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("neurochip.json", json.dumps({"format": 1, "spec": old.memory_key()}))
    chip = neurochip.open(neurochip.parse(table), state=path)
    rows, _ = chip.run(film[cut:]).events()
    assert (rows + cut).tolist() == list(range(cut, len(over) + 4))


def test_a_format_1_state_of_another_succession_is_refused(tmp_path):
    text = (RELEASED / "successions.toml").read_text()
    (tmp_path / "chip.toml").write_text(text.replace("within = 6", "within = 7"))
    with pytest.raises(neurochip.InputError, match="saved from another spec"):
        neurochip.open(tmp_path / "chip.toml", state=RELEASED / "successions.npz")
