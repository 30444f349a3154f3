import numpy as np
import pytest

import neurochip
from neurochip.golden_model.chain import model_of
from neurochip.sim.compiled_engine import CHOICE, CompiledEngine
from neurochip.toolchain import verilator
from tests.generators.chips import random_chip
from tests.generators.tiny_specs import part, tiny, words_of

SIMULATORS = ["cxxrtl", pytest.param("verilator", marks=pytest.mark.verilator)]
# Its history spans many machine words, and a tap reads the last.
LONG_TAP = {"name": "far", "automaton": {"alphabet": 5, "taps": [{"delay": 1}, {"delay": 1020}]}}
SPECS = {
    "parallel": lambda: tiny("parallel"),
    "long tap": lambda: neurochip.parse(LONG_TAP),
    "monitor": lambda: random_chip("hashed+alarm", 0),
}


def assert_same(engine, model, words):
    ours, theirs = engine.process(words), model.process(words)
    for name in theirs:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
    np.testing.assert_equal(engine.state(), model.state())


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize("simulator", SIMULATORS)
def test_each_simulator_goes_on_from_the_models_state(simulator, name, monkeypatch):
    monkeypatch.setenv(CHOICE, simulator)
    spec = SPECS[name]()
    engine, model, words = CompiledEngine(spec), model_of(spec), words_of(spec, 3000)
    assert engine.simulator == simulator
    model.process(part(words, 0, 1500))
    engine.restore(model.state())
    assert_same(engine, model, part(words, 1500, None))
    for control in "reset", "forget":
        getattr(engine, control)()
        getattr(model, control)()
        assert_same(engine, model, part(words, 0, 200))


@pytest.mark.verilator
def test_verilator_is_preferred_and_cxxrtl_stands_in_if_it_fails(monkeypatch, caplog):
    monkeypatch.delenv(CHOICE, raising=False)
    spec = tiny("parallel")
    assert CompiledEngine(spec).simulator == "verilator"

    def broken(*_):
        raise neurochip.ToolError("verilator failed")

    monkeypatch.setattr(verilator, "compile_library", broken)
    engine = CompiledEngine(spec)
    assert engine.simulator == "cxxrtl"
    assert "verilator failed" in caplog.text
    assert_same(engine, model_of(spec), words_of(spec, 200))
    monkeypatch.setenv(CHOICE, "verilator")
    with pytest.raises(neurochip.ToolError, match="verilator failed"):
        CompiledEngine(spec)


def test_an_unknown_simulator_is_refused(monkeypatch):
    monkeypatch.setenv(CHOICE, "icarus")
    with pytest.raises(neurochip.InputError, match="choose from cxxrtl, verilator"):
        CompiledEngine(tiny("parallel"))
