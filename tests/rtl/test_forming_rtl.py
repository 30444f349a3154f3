"""The sensors and the forming controller as Verilog, against the golden model."""

import re
from functools import partial

import numpy as np
import pytest

import neurochip
from neurochip.flow.proof import prove
from neurochip.sim.stimulus import default_stimulus
from neurochip.toolchain.export import export_core
from tests.generators.forming import random_spec, random_table


def on_the_pilot():
    edges = [-4, -1, 0, 1, 4]
    sensors = [{"name": name, "range": [-8, 8], "edges": edges} for name in ("rate", "angle")]
    grids = [{"bands": {"angle": 4}}, {"bands": {"angle": 8, "rate": 8}, "places": 8}]
    sizes = {"experience": 16, "replays": 2, "replay_steps": 2, "settle": 512, "explore": 0.2}
    return neurochip.parse(
        {
            "name": "little",
            "encoder": {"type": "sensors", "sensors": sensors},
            "controller": {"type": "forming", "actions": 3, "grids": grids, "hope": 8} | sizes,
            "environment": {"pilot": {}, "episode_steps": 20},
        }
    )


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_odd_sizes_match_on_every_clock(seed):
    report = neurochip.cosimulate(random_spec(seed), simulator="icarus", ticks=80)
    assert (report.ticks, report.first_mismatch) == (80, None)


def test_the_default_stimulus_reaches_every_halving():
    stimulus = partial(default_stimulus, go_on=True)
    report = neurochip.cosimulate(on_the_pilot(), simulator="cxxrtl", ticks=240, stimulus=stimulus)
    assert report.first_mismatch is None and not report.not_verified


def test_sensors_alone_match():
    table = random_table(2)
    del table["controller"]
    report = neurochip.cosimulate(neurochip.parse(table), simulator="icarus", ticks=300)
    assert (report.ticks, report.first_mismatch) == (300, None)


def test_the_verilog_has_no_multiplier_or_divider():
    code = re.sub("//.*|`timescale.*", "", export_core(random_spec(0)).text)
    assert set(re.findall(r"\s([-+*/%])\s", code)) == {"+", "-"}


def test_the_hardware_goes_on_learning_from_the_models_state():
    spec = on_the_pilot()
    trained = neurochip.open(spec)
    trained.control(30)
    state = trained.engine.state()
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=40, state=state)
    assert report.first_mismatch is None

    verilog = neurochip.open(spec, "cxxrtl", state=state)
    expected, run = (chip.control(600, seed=3, why=590) for chip in (trained, verilog))
    assert (run.episodes, run.formed, run.why) == (expected.episodes, expected.formed, expected.why)
    after = verilog.engine.state()
    np.testing.assert_equal(after, trained.engine.state())
    assert (after["controller"]["promises"] != state["controller"]["promises"]).any()


def test_every_claim_is_proved():
    report = prove(on_the_pilot())
    assert report.passed and {finding.method for finding in report.proved} == {"induction"}
    assert any("with its learning takes at most" in found.property for found in report.proved)
