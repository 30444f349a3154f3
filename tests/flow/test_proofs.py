from pathlib import Path

import pytest
from amaranth import Cat, Const, Signal

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.flow.proof import prove
from neurochip.rtl.automaton import ranking, weights
from neurochip.rtl.bus import lossless
from neurochip.rtl.controller.core import ControllerCore
from neurochip.rtl.formal.adapter import watch_adapter
from neurochip.rtl.formal.link import watch_link
from neurochip.rtl.formal.monitor import Monitor
from neurochip.rtl.network import parallel_neuron
from neurochip.toolchain import solver, tools
from neurochip.toolchain.verilog import to_rtlil
from tests.generators.samples import SMALL, network, write_pair
from tests.generators.toy_stages import CHAINS, ToyCore, chain

TINY = [{"name": "n", "train_at": 15, "synapses": [{"from": "a", "stretch": 2}, {"from": "b"}]}]


def test_every_property_of_a_network_is_proved_and_covered(cli, tmp_path):
    outcome = cli("prove", write_pair(tmp_path), "--json")
    assert (outcome.status, outcome.json["failed"], len(outcome.json["proved"])) == (0, [], 7)
    assert outcome.json["inconclusive"] == []
    for verdict in outcome.json["proved"]:
        assert (verdict["method"], verdict["cover_depth"] > 0) == ("induction", True)


@pytest.mark.parametrize("spec", [SMALL["printed"], network(TINY, architecture="folded")])
def test_cores_with_ram_are_proved_by_induction(spec):
    report = prove(spec)
    assert report.passed
    assert {(v.method, v.cover_depth is not None) for v in report.proved} == {("induction", True)}


def controller(hold=3, **keys):
    neurons = [{"name": n.upper(), "train_at": 0, "synapses": [{"from": n}]} for n in "abc"]
    table = {"actions": ["x", "y"], "images_at_once": 2, "memory": 16, "hold": hold}
    wiring = {"inputs": list("abc"), "neurons": neurons} | keys
    return neurochip.parse({"name": "sample", "network": wiring, "controller": table})


@pytest.mark.parametrize("spec", [controller(), controller(1, architecture="folded")])
def test_a_latency_far_past_the_depth_is_proved_by_induction(spec):
    latency = ChipPlan(spec).latency_cycles
    report = prove(spec, depth=32)
    assert latency > 100 and report.passed and {v.method for v in report.proved} == {"induction"}
    wanted = f"network + controller: every word gets its result within {latency} clocks"
    assert wanted in [v.property for v in report.proved]


def test_a_controller_that_never_answers_fails(tmp_path, monkeypatch):
    build = ControllerCore.build

    def silent(core, m):
        build(core, m)
        m.d.comb += [core.o.valid.eq(0), core.idle.eq(0)]

    monkeypatch.setattr(ControllerCore, "build", silent)
    assert "every word gets its result" in failures(controller(), tmp_path)


def test_a_latency_that_only_the_worst_case_exceeds_is_not_proved(monkeypatch):
    init = ControllerPlan.__init__

    def boastful(plan, *arguments, **keys):
        init(plan, *arguments, **keys)
        plan.latency_cycles -= 20

    monkeypatch.setattr(ControllerPlan, "__init__", boastful)
    [verdict] = prove(controller(), depth=16).failed
    assert verdict.property.startswith("controller: every word gets its result")


def test_a_network_that_never_fires_is_inconclusive(cli, tmp_path):
    text = """name = "mute"
[network]
inputs = ["a"]
[[network.neurons]]
name = "n"
train_at = 2
synapses = [{ from = "a" }, { from = "a", invert = true }]
"""
    outcome = cli("prove", write_pair(tmp_path, text), "--json")
    assert (outcome.status, outcome.json["failed"]) == (1, [])
    assert [len(outcome.json[name]) for name in ("proved", "inconclusive")] == [3, 4]
    assert {verdict["cover_depth"] for verdict in outcome.json["inconclusive"]} == {None}


def test_a_bound_within_the_latency_proves_nothing(cli, tmp_path):
    outcome = cli("prove", write_pair(tmp_path), "--depth", 2)
    assert outcome.status == 1 and "for all time" not in outcome.out
    assert "INCONCLUSIVE every word gets its result within 4 clocks" in outcome.out


def test_what_induction_cannot_close_is_called_bounded(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(solver._Solver, "is_inductive", lambda *_: False)
    outcome = cli("prove", write_pair(tmp_path), "--depth", 6)
    assert "BOUNDED  streams neither lose nor repeat a word: for 6 clocks only" in outcome.out
    assert "for all time" not in outcome.out


@pytest.mark.parametrize("clocks", [4, 5, 6, 7])
def test_the_search_from_power_up_reaches_as_far_as_the_induction_needs(clocks):
    monitor, token = Monitor(), Signal(clocks, init=1, reset_less=True)
    monitor.m.d.sync += token.eq(token << 1)
    monitor.claim("never", ~token[-1], Const(1), "")
    answer = solver.search(to_rtlil(monitor.design(), "proof"), "broken_0", (), 8, 60)
    assert (answer.method, answer.depth) == ("counterexample", clocks)


def test_a_solver_out_of_time_gives_no_verdict():
    report = prove(network(TINY), seconds=0.001)
    assert not (report.proved or report.failed or report.passed)
    assert {verdict.method for verdict in report.inconclusive} == {"timeout"}


def test_a_killed_solver_is_an_error(monkeypatch):
    def killed(script, folder, **_):
        return tools.run_program(["sh", "-c", "kill -9 $$"], folder, "yosys")

    monkeypatch.setattr(solver, "run_yosys", killed)
    with pytest.raises(neurochip.ToolError, match="killed"):
        prove(network(TINY))


def failures(spec, folder):
    report = prove(spec, depth=12, waveforms=folder)
    assert all("$var" in Path(verdict.waveform).read_text() for verdict in report.failed)
    return " / ".join(verdict.property for verdict in report.failed)


def test_a_count_that_wraps_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel_neuron, "counted", lambda code, bits, up, *rest: bits + up)
    assert "counts never wrap" in failures(network(TINY), tmp_path)


def test_a_threshold_that_is_too_low_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(
        parallel_neuron, "thresholds", lambda on, needs: dict.fromkeys(needs, Cat(on).any())
    )
    assert failures(network(TINY), tmp_path) == "a spike implies enough inputs in their windows"


def test_a_wrapping_weight_and_a_wrong_winner_are_found(tmp_path, monkeypatch):
    monkeypatch.setattr(weights.Weights, "_stepped", lambda _, w, step: (w + step)[: len(w)])
    monkeypatch.setattr(ranking, "exceeds", lambda a, b: Const(0))
    found = failures(SMALL["printed"], tmp_path)
    assert "weights never exceed" in found and "highest score" in found


def methods(watch, *arguments):
    """How each claim of one monitor ends."""
    watch(monitor := Monitor(), *arguments)
    design = to_rtlil(monitor.design(), "proof")
    goals = (f"broken_{index}" for index in range(len(monitor.claims)))
    return [solver.search(design, goal, (), 16, 120).method for goal in goals]


def test_only_the_registers_that_a_monitor_names_start_anywhere():
    def watch(monitor):
        named, other = Signal(4), Signal(4)
        monitor.m.d.sync += [named.eq(named << 1), other.eq(other << 1)]
        monitor.start_anywhere(named)
        for register in named, other:
            monitor.claim("stays 0", register == 0, Const(1), "")

    assert methods(watch) == ["counterexample", "induction"]


@pytest.mark.parametrize("name", ["streaming up to a flag", "all three"])
def test_a_chain_of_three_is_proved_link_by_link(name):
    report = prove(chain(*CHAINS[name])[0])
    assert report.passed and {v.method for v in report.proved} == {"induction"}
    parts = {v.property.partition(":")[0] for v in report.proved}
    assert parts == {"toy0", "toy1", "toy2", "toy1 + toy2", "toy0 + toy1 + toy2"}


def test_a_link_that_states_one_clock_too_few_is_found():
    plan = chain(*CHAINS["repeating"])[1].links[1]
    plan.latency_cycles -= 1
    assert methods(watch_link, plan)[1] == "counterexample"


def test_a_link_that_does_not_wait_for_a_stall_is_found():
    plan = chain(*CHAINS["streaming up to a flag"])[1].links[1]
    plan.stalls_on = ()
    assert methods(watch_link, plan)[0] == "counterexample"


def test_a_stage_that_stalls_without_its_flag_is_found(tmp_path, monkeypatch):
    build = ToyCore.build

    def stalling(core, m):
        core.plan.stalls_on = ("learn",)
        build(core, m)

    monkeypatch.setattr(ToyCore, "build", stalling)
    assert failures(chain({"stalls": "on mark"})[0], tmp_path).startswith("ready and idle fall")


def test_a_spec_with_a_bus_is_proved_for_all_time():
    report = prove(network([TINY[0] | {"train_at": 0}]).replace(bus={}))
    assert report.passed and {v.method for v in report.proved} == {"induction"}
    assert report.proved[-1].property.startswith("under backpressure")


def test_the_adapter_is_proved_for_a_queue_longer_than_the_depth():
    assert methods(watch_adapter, 2, 40) == ["induction"]


@pytest.mark.parametrize(("credits", "packet_words"), [(5, 1), (2, 3)])
def test_a_queue_that_is_one_word_short_is_found(credits, packet_words, monkeypatch):
    queue = lossless.Queue
    monkeypatch.setattr(lossless, "Queue", lambda width, words: queue(width, words - 1))
    assert methods(watch_adapter, credits, packet_words) == ["counterexample"]
