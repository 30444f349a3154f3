"""The mutation score can be trusted only if the bench and the prover each can say no."""

import pytest

import neurochip
from benchmarks.equivalence import Design
from benchmarks.mutation import Mutants, cores
from neurochip.chip_spec.chain import ChipPlan

# Two flip-flops in a row carry `a` or `b` to the output. The mutant ORs `a` into the first.
_DELAY = "aag 7 3 2 1 2\n2\n4\n6\n8 {ahead}\n10 8\n{output}\n12 4 2\n14 {gate}\ni0 mutant[0]\n"


@pytest.mark.parametrize(
    ("ahead", "output", "gate", "harmless"),
    [
        pytest.param(15, 10, "13 5", True, id="a or a"),
        pytest.param(15, 10, "13 7", False, id="b or a"),
        pytest.param(15, 6, "13 7", True, id="b or a, into flip-flops that nothing reads"),
    ],
)
def test_a_fault_is_harmless_only_if_it_never_reaches_an_output(ahead, output, gate, harmless):
    design = Design(_DELAY.format(ahead=ahead, output=output, gate=gate))
    assert design.equivalent([1]) == ({1} if harmless else set())


def test_no_mutant_that_shows_at_the_ports_is_proved_harmless():
    mutants = Mutants(*cores()["quantiser"], seed=1, count=30)
    assert mutants.mismatch(0) is None
    survivors = {number for number in mutants.mutations if not mutants.mismatch(number)}
    assert len(survivors) < 5
    assert mutants.equivalent(list(mutants.mutations)) <= survivors


def test_the_default_run_resets_the_core_at_every_depth_and_while_it_learns():
    spec = cores()["hashed"][0]
    report = neurochip.cosimulate(spec, simulator="cxxrtl")
    assert report.passed and report.coverage["resets during learning and forgetting"] > 10
    assert report.coverage["resets"] > ChipPlan(spec).latency_cycles
