"""The golden model against examples worked by hand."""

from collections import Counter

import numpy as np
import pytest

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.sim.stimulus.controller import noise
from tests.generators.controller_specs import one_image_each, plain, random_spec

A, B, C, NONE = [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]


def controller(chip):
    return chip.engine.stages["controller"]


def teach(chip, image, action, outcomes):
    """Put (reward, later images) outcomes straight into the knowledge base."""
    state = controller(chip).state()
    state["tries"][image, action] = len(outcomes)
    for place, (gain, later) in enumerate(outcomes):
        state["gains"][image, action, place], state["later"][image, action, place] = gain, later
    controller(chip).restore(state)


def set_weights(chip, *weights):
    state = controller(chip).state()
    state["weights"][: len(weights)] = np.array(weights) * 256
    controller(chip).restore(state)


def test_a_promise_is_the_discounted_mean_read_round_to_a_power_of_two():
    chip = neurochip.open(plain(images_at_once=1, horizon=4, look_ahead=0, hope=0))
    set_weights(chip, 0, 8, -16)
    teach(chip, 0, 1, [(1, 1), (2, 2), (0, 1)])
    # The first outcome counts twice: (2 * (1 + 6) + (2 - 12) + (0 + 6)) / 4.
    assert controller(chip).promises(0)[1] == 2.5 * 256
    assert chip.step(A, start=True).action == "right"
    assert chip.knowledge().weights[0] == 2.5


def test_curiosity_falls_with_the_tries_and_ends_with_a_full_memory():
    weights = []
    for tries in 1, 4, 16, 32:
        chip = neurochip.open(plain(memory=32, curiosity=8, hope=0, look_ahead=0))
        teach(chip, 0, 0, [(0, 1)] * tries)
        chip.step(A, start=True)
        weights.append(chip.knowledge().weights[0])
    assert weights == [8, 4, 2, 0]


def test_quality_is_reward_plus_innate_weights_plus_the_mean_learned_weight():
    chip = neurochip.open(plain(innate={"A": 3, "[BC]": -1}))
    set_weights(chip, 10, 20, 0)
    decision = chip.step([1, 1, 0], 5, learn=False)
    assert (decision.images, decision.quality) == (("A", "B"), 5 + 3 - 1 + 15)
    assert chip.step([1, 1, 0], 5, end=True).quality == 5 + 3 - 1


def test_an_action_is_held_until_the_images_change_or_time_is_up():
    chip = neurochip.open(plain(hold=3))
    first = chip.step(A, start=True)
    reasons = [chip.step(seen, 1).reason for seen in (A, B, B, B, B)]
    assert reasons == ["held", "weighed", "held", "held", "weighed"]
    assert chip.knowledge().mean_gain(0, first.output) == 2


def test_an_untried_action_counts_as_promising_until_it_is_reliable():
    chip = neurochip.open(plain(reliable=3, hope=10))
    for _ in range(6):
        chip.step(A, start=True)
        chip.step(B, 1, end=True)
    assert chip.knowledge().tries[0].tolist() == [3, 3]


def test_a_new_episode_is_no_outcome_of_the_last_action():
    chip = neurochip.open(plain())
    chip.step(A, start=True)
    chip.step(B, start=True)
    assert not chip.knowledge().tries.any()


def test_old_outcomes_give_way_and_statements_count_the_rest():
    chip = neurochip.open(plain(memory=4, law={"A": "left"}))
    for later in C, C, C, B, B, A:
        chip.step(A, start=True)
        chip.step(later)
    assert {str(statement) for statement in chip.knowledge().statements()} == {
        "under A, left causes B, 2 of 4 times",
        "under A, left causes C, 1 of 4 times",
        "under A, left keeps it, 1 of 4 times",
        "under A, left displaces it, 3 of 4 times",
    }


@pytest.mark.parametrize(("reward", "action"), [(0, "left"), (100, "right")])
def test_a_bad_state_weighs_only_the_heaviest_image(reward, action):
    chip = neurochip.open(plain(decision_time=[50], look_ahead=0, hope=0))
    set_weights(chip, 1, -9)
    teach(chip, 0, 1, [(30, 2)])
    teach(chip, 1, 0, [(5, 2)])
    decision = chip.step([1, 1, 0], reward, start=True, why=True)
    assert decision.action == action
    assert ("heaviest 1" in decision.why) == (reward == 0)
    assert "under B, left causes C, 1 of 1 times" in decision.why


def test_look_ahead_carries_a_far_reward_back():
    def first_action(look_ahead):
        chip = neurochip.open(plain(look_ahead=look_ahead, hope=0))
        teach(chip, 0, 0, [(1, 4)])
        teach(chip, 0, 1, [(0, 1)])
        teach(chip, 1, 0, [(0, 2)])
        teach(chip, 2, 0, [(50, 4)])
        for _ in range(2):
            chip.step(NONE, start=True)
        return chip.step(A, start=True).action

    assert (first_action(0), first_action(4)) == ("left", "right")


def test_the_law_acts_wherever_its_image_is_recognised():
    chip = neurochip.open(plain(law={"C": "right"}, explore=1.0))
    ruled = [chip.step([1, 0, 1], -9) for _ in range(20)]
    assert {(d.action, d.reason, d.images) for d in ruled} == {("right", "law", ("C",))}
    assert {chip.step(A).action for _ in range(20)} == {"left", "right"}


def test_the_outputs_of_a_class_are_drawn_evenly():
    chip = neurochip.open(plain(actions={"rest": 1, "push": [4, 0, 2]}, law={"A": "push"}))
    drawn = Counter(chip.step(A).output for _ in range(3000))
    assert drawn.keys() == {0, 2, 4} and min(drawn.values()) > 900


def test_an_image_that_forms_during_the_run_joins_the_knowledge_base():
    network = one_image_each("ab")
    both = {"name": "BOTH", "train_at": 9, "synapses": [{"from": "A"}, {"from": "B"}]}
    network["neurons"].append(both)
    table = {"name": "grows", "network": network, "controller": {"actions": 2}}
    chip = neurochip.open(neurochip.parse(table))
    seen = [chip.step([1, 1]).images for _ in range(4)]
    assert seen == [("A", "B")] * 4 and not chip.knowledge().tries[2].any()
    seen = [chip.step([1, 1]).images for _ in range(4)]
    assert seen == [("A", "B", "BOTH")] * 4 and chip.knowledge().tries[2].sum() == 3


def test_without_learning_nothing_changes_and_the_unknown_is_avoided():
    chip = neurochip.open(plain(explore=1.0))
    teach(chip, 0, 1, [(-5, 1)])
    before = controller(chip).state()
    assert {chip.step(A, 7, learn=False).action for _ in range(20)} == {"right"}
    after = controller(chip).state()
    assert all(np.array_equal(before[n], after[n]) for n in ("tries", "gains", "later", "weights"))


@pytest.mark.parametrize("reward", [-8, 7])
def test_the_largest_rewards_overflow_no_weight(reward):
    spec = plain(reward_bits=4, horizon=4, hold=2, curiosity=7, memory=1024, innate={"A": 7})
    model = model_of(spec)
    flags = np.zeros(400, np.uint8)
    words = {
        "pulses": np.tile(A if reward > 0 else B, (400, 1)),
        "reward": flags + np.int64(reward),
    }
    model.process(words | {"start": flags, "end": flags, "learn": flags + 1})
    state = model.state()["controller"]
    assert set(state["gains"].ravel()) == {0, reward * 7 // 4}  # Two steps, the second at 3/4.
    assert (
        4 * 256 * 6 < abs(state["weights"][int(reward < 0)]) < 1 << spec.controller.weight_bits - 1
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_saved_run_continues_exactly_however_it_is_batched(seed, tmp_path):
    spec = random_spec(seed)
    words = noise(spec, 120, np.random.default_rng(seed))
    whole = model_of(spec).process(words)
    chip = neurochip.open(spec)
    chip.engine.process({name: field[:50] for name, field in words.items()})
    chip.save(tmp_path / "state")
    resumed = neurochip.open(spec, state=tmp_path / "state").engine
    for step in range(50, 120):
        result = resumed.process({name: field[step : step + 1] for name, field in words.items()})
        assert all(np.array_equal(result[name][0], whole[name][step]) for name in whole)


@pytest.mark.parametrize("name", ["later", "tries", "cursor", "action", "held_images"])
def test_a_state_that_points_outside_the_tables_is_refused(name):
    model = model_of(plain()).stages["controller"]
    state = model.state()
    state[name].flat[0] = 1000
    with pytest.raises(neurochip.InputError, match=name):
        model.restore(state)
