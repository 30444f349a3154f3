"""`control`, and the examples through it."""

from pathlib import Path

import numpy as np
import pytest
import tomli_w

from tests.generators.controller_specs import MAZE, one_image_each

PLANT = """
from pathlib import Path

Path("ran").touch()


class Switch:
    def __init__(self, prize=1):
        self.prize = prize

    def reset(self, seed=None):
        return [1, 0, 0], {}

    def step(self, output):
        return [0, 1, 0], self.prize * output, True, False, {}


class Broken(Switch):
    def step(self, output):
        return 1 / 0


class Old(Switch):
    def step(self, output):
        return [0, 1, 0], 0, True, {}
"""


def write_spec(environment, actions=2):
    table = {"name": "own", "network": one_image_each("abc"), "controller": {"actions": actions}}
    Path("chip.toml").write_text(tomli_w.dumps(table | {"environment": environment}))


@pytest.mark.parametrize(
    ("example", "steps", "last", "level"),
    [
        ("cartpole", 15_000, 10, 450),
        ("taxi", 8000, 100, 7),
        ("frozenlake", 15_000, 200, 0.65),
        ("mountaincar", 12_000, 20, -160),
        ("pilot", 35_000, 3, 4750),
    ],
)
def test_each_example_learns_and_keeps_what_it_learned(cli, example, steps, last, level):
    cli("new", example, ".")
    run = cli("control", "chip.toml", "--steps", steps, "--seed", 0, "--save", "s", "--json").json
    assert run["steps"] == steps >= run["episodes"][-1]["end_step"]
    returns = [episode["return"] for episode in run["episodes"]]
    assert np.mean(returns[-last:]) >= level > np.mean(returns[:3])
    again = cli("control", "chip.toml", "--steps", 8000, "--state", "s", "--no-learn", "--json")
    assert np.mean([episode["return"] for episode in again.json["episodes"]]) >= level


def test_an_own_class_runs_only_when_it_is_named(cli):
    Path("plant.py").write_text(PLANT)
    write_spec({"options": {"prize": 3}})
    unnamed = cli("control", "chip.toml")
    assert unnamed.status == 2 and "--environment" in unnamed.err and not Path("ran").exists()
    named = cli("control", "chip.toml", "--environment", "plant.py:Switch", "--steps", 30, "--json")
    assert named.json["episodes"][-1] == {"end_step": 30, "return": 3}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("plant.py", "FILE.py:CLASS"),
        ("absent.py:Switch", "there is no file"),
        ("absent:Switch", "No module named"),
        ("plant.py:Absent", "defines no Absent"),
        ("plant.py:Path", "is no environment"),
        ("plant.py:Broken", "plant.py:20: ZeroDivisionError"),
        ("plant.py:Old", "terminated, truncated"),
    ],
)
def test_a_faulty_own_class_gets_a_message(cli, name, message):
    Path("plant.py").write_text(PLANT)
    write_spec({})
    outcome = cli("control", "chip.toml", "--environment", name)
    assert outcome.status == 2 and message in outcome.err


def test_names_stay_text_in_the_report(cli):
    write_spec(MAZE, ["<script>$", "$вправо"])
    outcome = cli("control", "chip.toml", "--steps", 200, "--report", "r.html", "--why", 150)
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "under B, &lt;script&gt;$ causes the end" in page
    assert "The decision after step 150" in outcome.out and "promises most" in page


def test_the_report_draws_the_curve_and_the_plane(cli):
    cli("new", "mountaincar", ".")
    assert cli("control", "chip.toml", "--report", "chip.toml").status == 2
    assert cli("control", "chip.toml", "--steps", 600, "--report", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert page.count("<img") == 2 and "-0.58 &lt;= position &lt; -0.36" in page
