import numpy as np
import pytest
from amaranth import ClockDomain, Module
from amaranth.sim import Simulator
from hypothesis import given, settings

import neurochip
from neurochip.flow.proof import prove
from neurochip.golden_model.automaton.reference import AutomatonReference
from neurochip.rtl.automaton.backlog import Backlog
from neurochip.rtl.cores import core_of
from tests.generators.automaton_cases import automata, spec_of

TAPS = [{"delay": 1}, {"span": 3, "rows": 20}, {"delay": 66, "span": 2, "rows": 16}]
ERROR = {"taps": TAPS, "rule": "error", "reward": 2, "margin": 5}
ROOMY = [{"span": 2, "rows": 32}, {"delay": 2, "span": 3, "rows": 64}]
FOLDED = [{"span": 2, "rows": 24}, {"span": 12, "rows": 64}]
OVERLAPPED = ERROR | {"alphabet": 6, "weight_max": 15, "taps": ROOMY}
CORNERS = {
    "printed": {"alphabet": 32, "delays": 8},
    "one symbol": {"alphabet": 1, "delays": 1, "rule": "error", "weight_max": 3},
    "counting": {"alphabet": 5, "delays": 3, "weight_max": 5, "age_every": 3, "boundaries": True},
    "error": {"alphabet": 11, "weight_max": 40, "age_every": 7} | ERROR,
    "error in slices": {"alphabet": 10, "weight_max": 7, "lanes": 4, "boundaries": True} | ERROR,
    "overlapped": OVERLAPPED,
    "overlapped, slow hashes": OVERLAPPED | {"taps": FOLDED, "boundaries": True, "age_every": 9},
    "256 symbols": {"alphabet": 256, "delays": 2, "boundaries": True, "age_every": 2},
}


@pytest.mark.parametrize("table", CORNERS.values(), ids=CORNERS)
def test_verilog_agrees_with_the_model(table):
    report = neurochip.cosimulate(spec_of(**table), simulator="icarus", ticks=600)
    assert report.mismatches == 0, report.first_mismatch
    for event in "symbols predicted", "symbols replayed", "immediate repeats", "weights raised":
        assert report.coverage[event] > 0


@settings(max_examples=7)
@given(automata())
def test_random_automata_agree_with_the_model(spec):
    report = neurochip.cosimulate(spec, simulator="icarus", ticks=400)
    assert report.mismatches == 0, report.first_mismatch


@pytest.mark.parametrize("simulator", ["icarus", "cxxrtl"])
def test_learned_weights_and_threshold_are_built_into_the_verilog(simulator):
    chip = neurochip.open(spec_of(alphabet=6, delays=4, weight_max=5, lanes=4, age_every=9))
    chip.learn([0, 1, 2, 3, 4, 5, 1, 3] * 4)
    chip.threshold = 3
    state = chip.engine.state()
    report = neurochip.cosimulate(chip.spec, simulator=simulator, ticks=200, state=state)
    assert report.mismatches == 0, report.first_mismatch


def test_the_chip_calls_give_the_same_on_the_compiled_verilog(tmp_path):
    spec = spec_of(**CORNERS["error in slices"], age_every=50)
    lines = np.random.default_rng(0).integers(10, size=(3, 12))
    answers = []
    for engine in "model", "cxxrtl":
        chip = neurochip.open(spec, engine)
        lesson = chip.learn_all(lines[:2], passes=4)
        chip.threshold = 7
        answers.append((lesson, chip.detect(lines), chip.recall(lines[0, :3], 9).tolist()))
        assert len(chip.score([]).best) == 0
        chip.save(tmp_path / engine)
    assert answers[0] == answers[1]
    assert (tmp_path / "model").read_bytes() == (tmp_path / "cxxrtl").read_bytes()


@pytest.mark.parametrize(("symbols", "delays", "top"), [(1, 1, 1), (32, 8, 1), (64, 100, 255)])
def test_a_whole_row_takes_a_symbol_a_clock_and_replays_within_ten(symbols, delays, top):
    core = core_of(spec_of(alphabet=symbols, delays=delays, weight_max=top))
    assert core.plan.clocks_per_tick == 1
    assert core.plan.latency_cycles <= 10


@pytest.mark.parametrize("table", CORNERS.values(), ids=CORNERS)
def test_the_stated_clocks_per_tick_and_per_replay_are_kept(table):
    core = core_of(spec_of(**table | {"age_every": 0, "alphabet": min(table["alphabet"], 8)}))
    gaps = {}

    async def bench(context):
        context.set(core.i.valid, 1)
        for replay in 0, 1:
            context.set(core.i.payload, {"replay": replay, "learn": 1})
            ready = [(await context.tick().sample(core.i.ready))[-1] for _ in range(60)]
            gaps[replay] = set(np.diff(np.flatnonzero(ready)).tolist())

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    gaps[0] -= {core.plan.overlapped_cycles}  # Until the repeated symbol fills the history.
    assert gaps == {0: {core.plan.clocks_per_tick}, 1: {core.plan.latency_cycles}}


@pytest.mark.parametrize(("taps", "pace"), [(ROOMY, 2), (FOLDED, 3)])
def test_a_word_waits_only_for_a_row_that_is_still_to_be_corrected(taps, pace):
    spec = spec_of(**OVERLAPPED | {"taps": taps})
    core, reference = core_of(spec), AutomatonReference(spec.stages[0])
    symbols, taken, rows = np.random.default_rng(0).integers(6, size=120).tolist(), [], []
    for symbol in symbols:
        rows.append({(k, row) for k in range(len(taps)) if (row := reference.row(k)) >= 0})
        reference.tick(symbol, 0, 0, 1)

    async def bench(context):
        context.set(core.i.valid, 1)
        for clock in range(len(symbols) * core.plan.clocks_per_tick):
            context.set(core.i.payload, {"symbol": symbols[len(taken) % len(symbols)], "learn": 1})
            taken.extend([clock] * (await context.tick().sample(core.i.ready))[-1])

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    plan = core.plan.stages["automaton"]
    assert plan.overlapped_cycles == pace
    for t in range(12, len(symbols)):
        late = [taken[s] + plan.correcting_clock in taken[:t] for s in range(t)]
        written = [taken[s] + plan.clocks_per_tick + late[s] for s in range(t) if rows[s] & rows[t]]
        assert taken[t] == max([taken[t - 1] + pace, *written])
    assert {pace, plan.clocks_per_tick} <= set(np.diff(taken).tolist())


def test_a_word_that_overtakes_an_update_fails_its_proof(monkeypatch):
    spec = spec_of(alphabet=3, taps=[{"span": 2, "rows": 8}], rule="error")
    report = prove(spec)
    assert report.passed and {verdict.method for verdict in report.proved} == {"induction"}
    elaborate = Backlog.elaborate

    def hasty(backlog, platform):
        m = elaborate(backlog, platform)
        m.d.comb += backlog.status.clash.eq(0)
        return m

    monkeypatch.setattr(Backlog, "elaborate", hasty)
    failed = [verdict.property for verdict in prove(spec, depth=12).failed]
    assert "a word is scored on no row that awaits an update" in failed


@pytest.mark.parametrize("clocks", range(1, 14))
@pytest.mark.parametrize("tap", [{}, {"span": 2, "rows": 8}], ids=["waiting", "overlapped"])
def test_no_write_follows_once_a_reset_has_left_the_core_idle(tap, clocks):
    m = Module()
    m.domains.sync = sync = ClockDomain()
    m.submodules.core = core = core_of(
        spec_of(alphabet=2, taps=[tap], rule="error", boundaries=True, age_every=1)
    )
    idle = []

    async def bench(context):
        context.set(core.i.payload.learn, 1)
        for clock in range(clocks + 6):
            context.set(core.i.valid, clock == 1)
            context.set(sync.rst, clock == clocks)
            idle.append((await context.tick().sample(core.idle))[-1])

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    after = idle[clocks + 1 :]
    assert after == sorted(after) and after[-1]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"alphabet": 8192, "delays": 1}, "8,192 symbols"),
        ({"alphabet": 64, "taps": [{"rows": 1 << 21}]}, "bits of weights"),
    ],
)
def test_what_only_the_model_can_hold_is_refused(table, cause):
    with pytest.raises(neurochip.InputError, match=cause):
        core_of(spec_of(**table))
