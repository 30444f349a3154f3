import numpy as np
import pytest
import tomli_w
from amaranth import Const, Module
from amaranth.sim import Simulator

import neurochip
from neurochip.rtl.lib.logic import reaches
from tests.generators.series import random_table


def test_gates_compare_as_numbers_do():
    async def bench(context):
        for constant in range(34):
            met = [context.get(reaches(Const(value, 5), constant)) for value in range(32)]
            assert met == [value >= constant for value in range(32)]

    simulator = Simulator(Module())
    simulator.add_testbench(bench)
    simulator.run()


def table(seed):
    return {"name": "levels", "encoder": random_table(np.random.default_rng(seed))}


@pytest.mark.parametrize("seed", [0, 1, 8])
def test_the_verilog_is_the_model(seed):
    report = neurochip.cosimulate(neurochip.parse(table(seed)), simulator="icarus", ticks=600)
    assert report.passed and report.ticks == 600


def test_the_claims_are_proved(cli, tmp_path):
    (tmp_path / "chip.toml").write_text(tomli_w.dumps(table(8)))
    outcome = cli("prove", "chip.toml", "--json")
    assert outcome.status == 0 and len(outcome.json["proved"]) == 6
