"""The Verilog against the golden model."""

import re

import numpy as np
import pytest

import neurochip
from neurochip.sim.stimulus.controller import plant_only
from neurochip.toolchain.export import export_core
from tests.generators.controller_specs import MAZE, plain, random_spec


@pytest.mark.parametrize("seed", [0, 1, 2, 5, 6, 7])
def test_odd_sizes_match_on_every_clock(seed):
    report = neurochip.cosimulate(random_spec(seed), simulator="icarus", ticks=100)
    assert (report.ticks, report.first_mismatch) == (100, None)


@pytest.mark.parametrize("seed", [0, 4])
def test_a_folded_network_recognises_as_well(seed):
    report = neurochip.cosimulate(random_spec(seed, "folded"), simulator="icarus", ticks=60)
    assert (report.ticks, report.first_mismatch) == (60, None)


def test_the_verilog_has_no_multiplier_or_divider():
    code = re.sub("//.*|`timescale.*", "", export_core(random_spec(0)).text)
    assert set(re.findall(r"\s([-+*/%])\s", code)) == {"+", "-"}


def test_the_verilog_drives_the_plant_from_built_in_knowledge_and_goes_on_learning():
    spec = plain("abc", MAZE, images_at_once=1, memory=4, reliable=2, hope=8)
    chip = neurochip.open(spec)
    chip.control(6)
    state = chip.engine.state()
    assert 0 < state["controller"]["tries"].sum() < 8
    report = neurochip.cosimulate(
        spec, simulator="icarus", ticks=80, stimulus=plant_only, state=state
    )
    assert report.first_mismatch is None
    # The best way out takes two steps, which the hardware can only have learned for itself.
    assert report.coverage["closed-loop steps"] == 80 and report.coverage["episodes"] >= 33


def test_the_compiled_verilog_is_an_engine_like_the_model(tmp_path):
    spec = plain("abc", MAZE, images_at_once=2, explore=0.1, hold=2)
    trained = neurochip.open(spec)
    trained.control(50)
    trained.save(tmp_path / "state")
    model, verilog = (
        neurochip.open(spec, e, state=tmp_path / "state") for e in ("model", "cxxrtl")
    )
    expected, run = (chip.control(300, seed=3, why=290) for chip in (model, verilog))
    assert (run.episodes, run.why) == (expected.episodes, expected.why)
    assert verilog.step([0, 1, 0], -1) == model.step([0, 1, 0], -1)
    np.testing.assert_equal(verilog.engine.state(), model.engine.state())
