"""What a controller's or an environment's table refuses, and in which words."""

import copy
import sys

import pytest

import neurochip
from tests.generators.controller_specs import GARDEN, MAZE, one_image_each, plain


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"actions": 1}, "from 2 to 64"),
        ({"actions": 10**9}, "from 2 to 64"),
        ({"actions": ["a", "a"]}, "twice"),
        ({"actions": {"a": [0, 1], "b": 1}}, "output 1 is listed twice"),
        ({"actions": {"a": 0, "b": 256}}, "0 to 255"),
        ({"memory": 12}, "power of two, such as 8 or 16"),
        ({"memory": 1 << 40}, "1 to 1,024"),
        ({"reliable": 64}, "must not exceed memory"),
        ({"innate": {"Z*": 1}}, "matches no image"),
        ({"innate": {"A": 0.2}}, "rounds to 0"),
        ({"innate": {"A": 1e6}}, "raise reward_bits"),
        ({"hope": float("nan")}, "controller.hope"),
        ({"law": {"A": "lft"}}, "did you mean 'left'"),
        ({"decision_time": [2, 1]}, "must not fall"),
        ({"horizont": 2}, "did you mean 'horizon'"),
    ],
)
def test_bad_controller_keys(keys, message):
    with pytest.raises(neurochip.InputError, match=message):
        plain(**keys)


def test_a_knowledge_base_past_the_limit_is_refused():
    with pytest.raises(neurochip.InputError, match="the limit is 16,777,216"):
        plain([f"x{n}" for n in range(20)], actions=64, memory=1024, images_at_once=16)


def test_a_loop_needs_its_ticks_stated():
    network = one_image_each("a")
    network["neurons"][0]["synapses"].append({"from": "A"})
    table = {"name": "ring", "network": network, "controller": {"actions": 2}}
    with pytest.raises(neurochip.InputError, match=r"controller\.ticks: is required"):
        neurochip.parse(table)
    table["controller"]["ticks"] = 2
    assert neurochip.parse(table).stages[-1].repeats == 2


@pytest.mark.parametrize("name", ["this:Zen-v0", "this:", " this:x", "a/this:x-v0", "x\nthis:y"])
def test_a_gymnasium_id_cannot_import_a_module(name):
    with pytest.raises(neurochip.InputError, match="never imports code"):
        plain(environment={"gymnasium": name})
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"class": "plant.py:Plant"}, "unknown key"),
        ({"gymnasium": "CartPole-v1", "pilot": {}}, "keep one"),
        ({"gymnasium": "CartPole-v1", "options": {"id": "this:x"}}, "options.id"),
        ({"pilot": {"start_angle": 40}}, "must not exceed lost_angle"),
        ({"pilot": {"faults": [{"at": 1, "thrusters": "odd"}]}}, "swapped"),
    ],
)
def test_bad_environment_keys(environment, message):
    with pytest.raises(neurochip.InputError, match=message):
        plain(environment=environment)


def changed(table, path, value):
    table = inner = copy.deepcopy(table)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        inner = inner[key]
    inner[last] = value
    return table


@pytest.mark.parametrize(
    ("table", "path", "value", "message"),
    [
        (GARDEN, "moore.sources.sky.rain", 0.5, "sum to 1.25, not 1"),
        (GARDEN, "moore.states.dry.transitions.2.input", "water", "input wait, sky = sun"),
        (GARDEN, "moore.states.dry.transitions.1.when", {"sky": "snow"}, "is no value"),
        (GARDEN, "moore.states.dry.transitions.0.to", "wt", "did you mean 'wet'"),
        (GARDEN, "moore.sources", {f"s{n}": {"a": 0.5, "b": 0.5} for n in range(16)}, "limit"),
        (MAZE, "rabin_scott.states.a.transitions.0.probability", 0.5, "'left' sum to 0.75"),
        (MAZE, "rabin_scott.states.b.transitions.0", {"to": "a"}, "input: is required"),
        (MAZE, "rabin_scott.states.b.transitions", [], "'left' sum to 0,"),
        (MAZE, "rabin_scott.final", ["b"], "final state"),
        (MAZE, "rabin_scott.initial", ["a", "c"], "is final too"),
        (MAZE, "rabin_scott.initial", "z", "is no state"),
    ],
)
def test_bad_automata(table, path, value, message):
    names = ["dry", "wet", "rot"] if table is GARDEN else "abc"
    plain(names, table)
    with pytest.raises(neurochip.InputError, match=message):
        plain(names, changed(table, path, value))


def test_more_outputs_than_the_plant_has():
    with pytest.raises(neurochip.InputError, match="uses output 2; the plant has 0 to 1"):
        plain("abc", MAZE, actions=3)


def test_a_state_outlasts_tuning_but_not_another_meaning(tmp_path):
    neurochip.open(plain("abc", MAZE)).save(tmp_path / "state")
    neurochip.open(plain(explore=0.5, look_ahead=9), state=tmp_path / "state")
    for keys, name in ({"innate": {"A": 1}}, "innate"), ({"actions": {"r": 1, "l": 0}}, "actions"):
        with pytest.raises(neurochip.InputError, match=f"controller.{name}"):
            neurochip.open(plain(**keys), state=tmp_path / "state")
