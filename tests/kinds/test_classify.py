import pickle
import tomllib

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurochip
from neurochip.formats.toml import commented_toml
from neurochip.kinds.classifier import feeding
from neurochip.kinds.classifier.design import design
from neurochip.kinds.encoder.levels import design as levels_design
from tests.generators.series import SMALL, shapes, small_spec, write_folder


@pytest.fixture(autouse=True)
def few_neurons(monkeypatch):
    monkeypatch.setattr(levels_design, "_MOST_NEURONS", 192)


@pytest.fixture
def spec(tmp_path):
    write_folder(tmp_path / "train", *shapes(8))
    write_folder(tmp_path / "test", *shapes(4, seed=1))
    return small_spec(tmp_path)


def test_from_a_folder_to_an_answer(cli, spec):
    assert (
        cli("design", "classifier", "train", "-o", "d.toml", "--device", "ice40-up5k").status == 0
    )
    assert cli("estimate", "d.toml", "--device", "ice40-up5k", "--method", "quick").status == 0
    assert cli("learn", "d.toml", "train", "--save", "s", "--json").json["examples"] == 24
    found = cli("classify", "d.toml", "test", "--state", "s", "--json").json
    assert found["accuracy"] == 1 and found["confusion"] == (4 * np.eye(3)).tolist()
    alone = cli("classify", "d.toml", "test/up/0.csv", "--state", "s", "--json").json
    [example] = alone["examples"]
    assert (alone["accuracy"], example["label"], example["predicted"]) == (None, None, "up")


def test_a_new_class_is_learned_and_named_from_the_state(cli, spec, tmp_path):
    write_folder(tmp_path / "more", *shapes(5, 2, ["wave"]))
    write_folder(tmp_path / "test", *shapes(4, 3, ["wave"]))
    write_folder(tmp_path / "too_many", shapes(1)[0], ["a", "a", "b"])
    cli("learn", "chip.toml", "train", "--save", "s")
    assert cli("classify", "chip.toml", "test", "--state", "s", "--json").json["accuracy"] == 0.75
    assert (
        "New to the chip: wave"
        in cli("learn", "chip.toml", "more", "--state", "s", "--save", "s").out
    )
    found = cli("classify", "chip.toml", "test", "--state", "s", "--json").json
    assert found["classes"][3] == "wave" and found["accuracy"] == 1
    assert "no room for the class 'a'" in cli("learn", "chip.toml", "too_many", "--state", "s").err


def test_a_lesson_of_one_class_spares_the_others_only_by_rehearsal(spec, tmp_path, caplog):
    def accuracy_after_a_lesson(chip):
        chip.save(tmp_path / "s")
        chip = neurochip.open(spec, state=tmp_path / "s")
        chip.learn(*shapes(5, 2, ["wave"]))
        return chip.classify(tmp_path / "test").accuracy

    chip = learned(spec)
    assert accuracy_after_a_lesson(chip) == 1 and not caplog.text
    chip.rehearsal.clear()
    assert accuracy_after_a_lesson(chip) < 1 and "may forget down, peak, up" in caplog.text


def test_a_bad_file_is_named_before_anything_is_learned(spec, tmp_path):
    (tmp_path / "train/up/9z.csv").write_text("x\n1\n")
    chip = neurochip.open(spec)
    with pytest.raises(neurochip.InputError, match=r"9z\.csv: has 1 channels"):
        chip.learn(tmp_path / "train")
    with pytest.raises(neurochip.InputError, match=r"X\[1\]: has 3 channels"):
        chip.learn([np.zeros((2, 5)), np.zeros((3, 5))], ["up", "down"])
    with pytest.raises(neurochip.InputError, match="learned no class"):
        chip.classify(tmp_path / "test")


def test_the_report_shows_each_mistake_and_keeps_names_as_text(cli, spec, tmp_path):
    (tmp_path / "test/up").rename(tmp_path / "test/<i>up")
    cli("learn", "chip.toml", "train", "--save", "s")
    assert (
        "8 of 12 right"
        in cli("classify", "chip.toml", "test", "--state", "s", "--report", "r.html").out
    )
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") == page.count("&lt;i&gt;up</b> taken for <b>up") == 4
    assert "<i>" not in page


def learned(spec, engine="model", **options):
    chip = neurochip.open(spec, engine)
    chip.learn(*shapes(5), **options)
    return chip


def test_the_order_is_shuffled_by_the_seed_and_not_by_the_size_of_a_batch(spec, monkeypatch):
    def weights(spec):
        return learned(spec, passes=2).engine.state()["classifier"]["weights"]

    usual = weights(spec)
    assert not np.array_equal(usual, weights(spec.replace(seed=1)))
    for size in 20, 200:  # Less than an example, and a few.
        monkeypatch.setattr(feeding, "_BATCH_BYTES", size)
        assert np.array_equal(usual, weights(spec))


@pytest.mark.parametrize("rest", [0, 5])
def test_no_answer_depends_on_the_example_before(spec, rest):
    spec = spec.replace(encoder=spec.encoder.replace(rest=rest))
    chip, (series, _) = learned(spec), shapes(4, seed=1)
    assert chip.classify(series).lead.tolist() == chip.classify(series[::-1]).lead.tolist()[::-1]


def test_the_compiled_verilog_learns_as_the_model_does(spec):
    series, labels = shapes(3, seed=1)
    model, compiled = (learned(spec, e).classify(series, labels) for e in ("model", "cxxrtl"))
    assert compiled.summary() == model.summary() and model.accuracy > 0.8


def test_cosim_plays_a_folder(cli, spec):
    found = cli("cosim", "chip.toml", "train", "--ticks", "150", "--json").json
    assert (found["ticks"], found["mismatches"]) == (150, 0) and found["coverage"]["corrected"] > 2


def test_explore_scores_by_accuracy(cli, spec):
    options = "--vary", "network.neurons[0].size=1,48", "--method", "quick", "--jobs", "1", "--json"
    one, many = cli("explore", "chip.toml", "train", *options).json["points"]
    assert one["quality"] < many["quality"] == 1


def test_with_no_encoder_an_example_is_a_film():
    neurons = [{"name": f"n{k}", "train_at": 0, "synapses": [{"from": f"x{k}"}]} for k in (0, 1)]
    tables = {
        "network": {"inputs": 2, "neurons": neurons},
        "classifier": {"classes": 2, "parts": 2},
    }
    chip, early = neurochip.open(neurochip.parse({"name": "bare"} | tables)), np.eye(2).repeat(4, 1)
    early[:, 3:6] = 0
    chip.learn([early, early[::-1]], [0, 1])
    assert chip.classify([early[::-1], early]).predicted == ["1", "0"]


def test_run_and_analyse_read_through_the_encoder(cli, spec, tmp_path):
    text = SMALL.partition("[classifier]")[0].replace("bits = 6", "bits = 6\nevery = 2")
    chip = neurochip.open(spec := small_spec(tmp_path, text))
    pulses = neurochip.read_film(tmp_path / "test/up/0.csv", spec)
    bare = neurochip.open(neurochip.Spec(name="bare", network=spec.network))
    wanted = np.asarray(bare.run(np.asarray(pulses)))
    assert wanted.any() and np.array_equal(chip.run(tmp_path / "test/up/0.csv"), wanted)
    for command in "run", "analyse":
        assert cli(command, "chip.toml", "test/up/0.csv", "--json").json["ticks"] == len(wanted)
    cut = cli("run", "chip.toml", "test/up/0.csv", "--ticks", "6", "--json").json
    assert (cut["ticks"], len(cut["spikes"])) == (6, wanted[:6].sum())


def test_the_gesture_example_learns_a_sixth_gesture(cli):
    cli("new", "gesture", ".")
    cli("learn", "chip.toml", "train.npz", "--save", "s")
    cli("learn", "chip.toml", "knock.npz", "--state", "s", "--save", "s")
    found = {
        data: cli("classify", "chip.toml", data, "--state", "s", "--json").json
        for data in ("test.npz", "input.csv", "knock.csv")
    }
    assert found.pop("test.npz")["accuracy"] >= 0.95
    assert [each["examples"][0]["predicted"] for each in found.values()] == ["circle", "knock"]


def test_design_finds_the_one_channel_of_many_that_matters():
    rng, (series, labels) = np.random.default_rng(0), shapes(10)
    wide = [np.vstack([rng.random((70, s.shape[1])), s[:1], np.ones_like(s[:1])]) for s in series]
    found = design(neurochip.Examples.of(wide, labels), "ice40-up5k")
    used = [channel.column for channel in found.spec.encoder.channels]
    assert "70" in used and "71" not in used and len(used) < 20
    assert neurochip.parse(tomllib.loads(found.text)) == found.spec


def test_any_name_survives_being_written():
    tables = {"t": {"k k": ['a"\n# b', "é'"] * 40, "list": [{"x": 1e-9, "y": [True]}] * 9}, "n": 1}
    assert tomllib.loads(commented_toml(tables, {"t.list": "two\nlines", "n": "one"})) == tables


def test_scikit_learn_takes_it():
    x, y = make_blobs(150, 3, centers=[[0, 0, 0], [9, 0, 0], [0, 9, 0]], random_state=0)
    model = make_pipeline(StandardScaler(), neurochip.Classifier("ice40-up5k", seed=1))
    assert cross_val_score(model, x, 10 * y, cv=2).min() > 0.85
    with pytest.raises(NotFittedError):
        clone(model.fit(x, y))[-1].predict(x)
    with pytest.raises(ValueError, match="expecting 3 features"):
        model[-1].predict(x[:, :2])


def test_a_pickled_model_goes_on_learning_bit_for_bit():
    model = neurochip.Classifier().partial_fit(*shapes(6))
    twin = pickle.loads(pickle.dumps(model))
    everything = "up", "down", "peak", "wave"
    for each in model, twin:
        each.partial_fit(*shapes(4, 2, everything))
    np.testing.assert_equal(twin.chip_.engine.state(), model.chip_.engine.state())
    assert twin.score(*shapes(5, 3, everything)) >= 0.9 and "wave" in twin.classes_
