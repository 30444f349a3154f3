import numpy as np
import psutil
import pytest

import neurochip
from benchmarks.harness import EXAMPLES
from benchmarks.network.patterns import Scene, score
from neurochip.formats.film import EventFilm
from neurochip.kinds.network.constructor import patterns as pulses
from tests.generators.networks import random_network


@pytest.mark.parametrize(("jitter", "target"), [(0, 99), (1, 98)])
def test_ten_patterns_in_noise(jitter, target):
    scene = Scene(100, jitter)
    chip = neurochip.construct(scene.film()[0], leak_period="auto")
    assert len(chip.counts) == 10
    assert min(score(chip, scene)) >= target
    blank = neurochip.open(chip.spec)
    blank.run(scene.noise(500_000))
    assert not blank.trained.any()


def test_patterns_that_differ_in_one_delay_get_a_neuron_each():
    scene = Scene(5, 0)
    scene.inputs[1], scene.offsets[:2] = scene.inputs[0], [[0, 3, 5, 9], [0, 3, 5, 13]]
    assert min(score(neurochip.construct(scene.film(30_000)[0]), scene)) >= 99


def test_the_budget_holds_and_a_long_film_is_sampled(monkeypatch):
    monkeypatch.setattr(pulses, "MAX_SEARCHED_PULSES", 30_000)
    scene = Scene(1, 0)
    chip = neurochip.construct(scene.film()[0], budget=3)
    recognised, right = score(chip, scene)
    assert len(chip.counts) == 3 and 25 < recognised < 35 and right > 99


def test_many_short_films_are_sampled_too_and_hold_no_file_open(monkeypatch):
    monkeypatch.setattr(pulses, "MAX_SEARCHED_PULSES", 100_000)
    chunk = np.arange(0, 20_000, 2), np.zeros(10_000, int), 0
    before = psutil.Process().num_fds()
    films = [EventFilm([chunk], 1) for _ in range(40)]
    assert psutil.Process().num_fds() <= before
    assert 10_000 < len(pulses.Pulses.of(films, 10).ticks) < 200_000


@pytest.mark.parametrize("seed", range(40))
def test_occurrences_and_company_are_those_of_the_raster(seed):
    rng, reach = np.random.default_rng(seed), 400
    raster = np.pad(rng.random((600, 3)) < rng.choice([0.01, 0.1, 0.5]), ((reach, reach), (0, 0)))
    ticks, sources = np.nonzero(raster)
    found = pulses.Pulses(ticks - reach, sources, 3, 600)
    most, vicinity = rng.choice([2, 6, 150]), pulses.Vicinity(found)

    def active(source, delay, stretch):
        return np.any([np.roll(raster[:, source], delay + k) for k in range(stretch)], axis=0)

    windows = rng.integers([0, -130, 1], [3, 130, most], (rng.integers(1, 4), 3))
    for _ in range(6):
        windows[rng.integers(len(windows)), 1] += rng.integers(-3, 4)
        pattern, runs = tuple(pulses.Window(*window) for window in windows.tolist()), []
        for tick in np.flatnonzero(np.all([active(*window) for window in pattern], axis=0)):
            if not runs or tick > runs[-1][-1] + 1 or len(runs[-1]) == windows[:, 2].max():
                runs.append([])
            runs[-1].append(tick)
        hits = found.find(pattern)
        assert [*zip(*hits, strict=True)] == [(run[0] - reach, run[-1] - reach) for run in runs]
        assert vicinity.count(pattern) == len(runs)
    delays = range(-9, 12)
    more = [[active(source, delay, 3) for delay in delays] for source in range(3)]
    kept = sum((np.array(more)[..., run].any(axis=2) for run in runs), np.zeros((3, 21)))
    np.testing.assert_array_equal(found.company(hits, delays, 3), kept)


def test_noise_has_no_pattern_even_in_bursts():
    noise = Scene(0, 0).noise(40_000)
    noise[np.arange(len(noise)) // 500 % 4 > 0] = 0
    with pytest.raises(neurochip.CheckFailed, match="no pattern"):
        neurochip.construct(noise)


@pytest.mark.parametrize(
    "text",
    [
        "tick,input\n" + "".join(f'{t},"да"\n{t + 3},=b\n' for t in (0, 50, 120)),
        "title\ntick;label;=b;да\n" + "".join(f"{t};x;0;1\n{t + 3};y;1;0\n" for t in (0, 50, 120)),
    ],
)
def test_the_command_on_a_short_clean_film(cli, tmp_path, text):
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    command = "construct", "in.csv", "-o", "chip.toml", "--train-at", 3, "--save", "s"
    assert cli(*command, "--json").json["neurons"] == 1
    out = cli("run", "chip.toml", "in.csv", "--state", "s").out
    assert out == "tick,neuron\n4,image0\n54,image0\n124,image0\n"
    assert cli(*command).status == 0
    with (tmp_path / "chip.toml").open("a") as file:
        file.write("# my note\n")
    assert "will not be overwritten" in cli(*command).err


def test_a_sound_gives_each_note_its_neuron():
    path = EXAMPLES / "tone/input.wav"
    chip = neurochip.construct(path)
    spikes = np.asarray(chip.run(neurochip.read_film(path, chip.spec)))
    assert len({note.sum(axis=0).argmax() for note in np.array_split(spikes, 12)}) == 12


def test_a_pruned_network_carries_on_as_the_whole_one():
    smaller = 0
    for seed in range(150):
        rng = np.random.default_rng(seed)
        chip = neurochip.open(random_network(rng, "parallel"))
        film = rng.random((300, len(chip.network.inputs))) < 0.3
        chip.run(film[: rng.integers(5, 40)])
        if not chip.trained[list(chip.network.output_neurons)].any():
            continue
        pruned = neurochip.prune(chip)
        columns = [chip.network.output_names.index(name) for name in pruned.network.output_names]
        whole = np.asarray(chip.run(film, learn=False))
        assert np.array_equal(pruned.run(film, learn=False), whole[:, columns]), seed
        assert whole.sum() == whole[:, columns].sum()
        smaller += len(pruned.counts) < len(chip.counts)
    assert smaller > 30


def test_the_prune_command(cli):
    files = EXAMPLES / "word/chip.toml", EXAMPLES / "word/input.txt"
    assert cli("prune", *files, "-o", "p.toml", "--save", "s").status == 0
    assert neurochip.load("p.toml").network.output_names == ("cat", "dog")
    assert cli("run", "p.toml", files[1], "--state", "s", "--json").json["totals"]["cat"] == 6
    assert cli("prune", files[0], "-o", "q.toml").status == 2
