"""The cuts that make CXXRTL's C++ quick to compile."""

import neurochip
from neurochip.toolchain import cxxrtl_text


def test_a_design_with_ram_is_right_wherever_it_is_cut(monkeypatch):
    monkeypatch.setattr(cxxrtl_text, "_TEMPLATES_A_PART", -1)
    spec = neurochip.parse({"name": "cuts", "automaton": {"alphabet": 5, "delays": 2}})
    assert neurochip.cosimulate(spec, simulator="cxxrtl").passed
