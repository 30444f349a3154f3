import numpy as np
import pytest

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.golden_model.chain import model_of
from tests.generators.classifiers import classifier, random_classifier


def show(model, *ticks, label=None):
    """One example, as the inputs that pulse at each tick, or as (part, inputs). Its answer."""
    ticks = [tick if isinstance(tick, tuple) else (0, tick) for tick in ticks]
    pulses = np.zeros((len(ticks), len(model.stages["network"].network.inputs)), np.uint8)
    for row, (_, inputs) in zip(pulses, ticks, strict=True):
        row[inputs] = 1
    results = model.process(
        {
            "pulses": pulses,
            "part": np.array([part for part, _ in ticks]),
            "end": np.arange(len(ticks)) == len(ticks) - 1,
            "label": np.full(len(ticks), label or 0),
            "learn": np.full(len(ticks), label is not None),
        }
    )
    assert not any(field[:-1].any() for field in results.values())
    return {name: int(field[-1]) for name, field in results.items()}


def weights(model):
    return model.state()["classifier"]["weights"]


@pytest.mark.parametrize("seed", range(40))
def test_the_fast_model_is_the_reference_and_its_state_fits_the_stores(seed):
    rng = np.random.default_rng(seed)
    spec = random_classifier(rng)
    plan, fast, plain = ChipPlan(spec), model_of(spec), model_of(spec, part="reference")
    for count in 0, 1, 63, 200, 64, 130:
        words = {
            "pulses": rng.random((count, len(spec.network.inputs))) < rng.choice([0.05, 0.3, 1]),
            "part": rng.integers(spec.classifier.parts + 2, size=count),
            "end": rng.random(count) < rng.choice([0.01, 0.2, 0.9]),
            "label": rng.integers(spec.classifier.size + 1, size=count),
            "learn": rng.random(count) < 0.8,
        }
        np.testing.assert_equal(fast.process(words), plain.process(words))
        state = fast.state()["classifier"]
        np.testing.assert_equal(state, plain.state()["classifier"])
        np.testing.assert_equal(plan.last.unpack(plan.last.pack(state)), state)
        control = rng.choice(["reset", "forget", "state", "state", "state"])
        getattr(fast, control)(), getattr(plain, control)()
        fast = model_of(spec, fast.state())


def test_it_answers_before_it_learns_and_names_only_what_it_was_taught():
    model = model_of(classifier(capacity=5))
    nothing_known = {"predicted": 0, "lead": 0, "unsure": 1, "named": 0, "corrected": 1, "done": 1}
    assert show(model, [0], [1], label=2) == nothing_known
    assert show(model, [4]) == nothing_known | {"predicted": 2, "named": 1, "corrected": 0}
    show(model, [3, 4], label=4)
    answer = show(model, [3], [4], [4])
    assert (answer["predicted"], answer["lead"], answer["unsure"]) == (4, 4, 0)
    tie = show(model, [5])
    assert (tie["predicted"], tie["lead"], tie["unsure"]) == (2, 0, 1)


def test_it_corrects_until_the_label_leads_by_more_than_the_margin():
    model = model_of(classifier(margin=4))
    show(model, [5], label=0)
    answers = [show(model, [0, 1, 2], label=1) for _ in range(5)]
    assert [(a["lead"], a["corrected"]) for a in answers[1:]] == [(6, 1), (12, 1), (18, 0), (18, 0)]
    assert weights(model)[:, 0].tolist() == [[-3, -3, -3, 0, 0, 1], [3, 3, 3, 0, 0, 0], [0] * 6]


def test_weights_stop_at_their_limits():
    model = model_of(classifier(weight_bits=3, margin=100))
    show(model, [5], label=0)
    for _ in range(9):
        show(model, [0], label=1)
    assert weights(model)[:, 0, 0].tolist() == [-4, 3, 0]


def test_parts_tell_order_apart_and_a_part_past_the_last_is_ignored():
    model = model_of(classifier(parts=2))
    show(model, (0, [0]), (1, [1]), (2, [5]), label=0)
    show(model, (1, [0]), (0, [1]), (3, [5]), label=1)
    assert show(model, (1, [1]), (0, [0]))["predicted"] == 0
    assert show(model, (0, [1]), (1, [0]))["predicted"] == 1
    assert not weights(model)[:, :, 5].any()


def test_a_neuron_that_has_not_formed_contributes_nothing():
    model = model_of(classifier(train_at=3))
    show(model, [0, 1], [0], [0], [0], [0], label=0)
    assert weights(model)[0, 0].tolist() == [1, 0, 0, 0, 0, 0]


def test_a_class_met_late_is_learned_and_the_others_are_kept():
    rng, model = np.random.default_rng(0), model_of(classifier(40, capacity=4))
    kinds = rng.random((4, 40)) < 0.3

    def example(kind, label=None):
        return show(model, np.flatnonzero(kinds[kind] ^ (rng.random(40) < 0.03)), label=label)

    for kind in [0, 1, 2] * 20 + [3] * 5:
        example(kind, kind)
    assert [example(kind)["predicted"] for kind in range(4)] == [0, 1, 2, 3]


def test_a_state_that_no_chip_could_hold_is_refused():
    model = model_of(classifier())
    for taught, weight, cause in (1, 32, "out of range"), (0, 1, "not been taught"):
        state = model.state()
        state["classifier"]["taught"][0], state["classifier"]["weights"][0] = taught, weight
        with pytest.raises(InputError, match=cause):
            model.restore(state)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"classes": ["a", "b", "a"]}, r"classes\[2\].*twice"),
        ({"classes": ["a"]}, "two names"),
        ({"classes": "ab"}, "list of names"),
        ({"classes": 10**9}, "up to 1,024"),
        ({"capacity": 2}, "must hold the 3 classes"),
        ({"margin": 0.3}, "multiple of 0.125"),
        ({"margin": float("nan")}, "margin"),
        ({"neurons": 70, "parts": 1024, "capacity": 1024}, "73,400,320 weights"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(keys, cause):
    with pytest.raises(InputError, match=cause):
        classifier(**keys)


def test_a_classifier_needs_a_network():
    with pytest.raises(InputError, match=r"needs a \[network\]"):
        neurochip.parse({"name": "alone", "classifier": {"classes": 2}})


def test_new_names_take_the_spare_classes_and_leave_the_circuit_alone():
    spec = classifier(classes=["a", "b"], capacity=3)
    grown = spec.replace(classifier=spec.classifier.with_classes(["b", "c"]))
    assert grown.classifier.names == ("a", "b", "c")
    assert ChipPlan(grown).last.circuit_key() == ChipPlan(spec).last.circuit_key()
    with pytest.raises(InputError, match="no room for the class 'd'"):
        grown.classifier.with_classes(["d"])
    with pytest.raises(InputError, match="the class ' c' must be 1 to 200 printable"):
        spec.classifier.with_classes([" c"])
