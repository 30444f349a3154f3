import csv
import json
import tomllib
from pathlib import Path

import pytest

import neurochip
from neurochip.exploration import journal, local
from neurochip.exploration.results import Exploration
from tests.exploration.explore_cases import PAIR, QUICK, VERSE, example, verse, write

DELAYS = "--vary", "automaton.delays=1,2,4"


@pytest.fixture
def explore(cli, monkeypatch):
    """In this process, and with no plot, as that is most of a small sweep's time."""

    class NoFigure:
        def drawn(self, kind):
            return b""

    monkeypatch.setattr(Exploration, "figure", lambda _: NoFigure())
    return lambda *arguments: cli("explore", "--jobs", 1, *QUICK, *arguments)


def qualities(outcome):
    return [point["quality"] for point in outcome.json["points"]]


def test_table_files_and_best_spec_agree_with_the_other_commands(cli):
    spec, data = verse()
    vary = "--vary", "automaton.delays=0,1,4", "--vary", "automaton.weight_max=1,3"
    outcome = cli("explore", spec, data, *vary, "--method", "quick", "--jobs", 1)
    assert outcome.status == 0
    assert outcome.out.count("BEST") == 1
    assert outcome.out.count("invalid: automaton.delays = 0: must be a whole number") == 2

    found = json.loads(Path("explore/points.json").read_text())
    best = found["best"]
    assert best["quality"] == max(point["quality"] or 0 for point in found["points"])
    assert best["quality"] == cli("predict", "explore/best.toml", data, "--json").json["accuracy"]
    assert (
        best["luts"] == neurochip.estimate(neurochip.load("explore/best.toml"), method="quick").luts
    )
    rows = list(csv.DictReader(Path("explore/points.csv").read_text().splitlines()))
    assert [row["pareto"] == "true" for row in rows] == [p["pareto"] for p in found["points"]]
    assert Path("explore/front.png").read_bytes().startswith(b"\x89PNG")


def test_a_routed_point_has_a_clock(explore):
    write("events.csv", "tick,input\n0,a\n1,b\n")
    arguments = write("chip.toml", PAIR), "events.csv", "--vary", "seed=1", "--device", "ice40-up5k"
    expected = "--expected", write("spikes.csv", "tick,neuron\n2,ab\n")
    best = explore(*arguments, *expected, "--method", "route").json["best"]
    routed = neurochip.estimate(neurochip.load("explore/best.toml"), "ice40-up5k", "route")
    assert (best["fmax_mhz"], best["logic_cells"]) == (routed.fmax_mhz, routed.logic_cells)


def test_only_what_is_missing_or_stale_is_done_again(explore, monkeypatch):
    spec, data = verse()
    done, perform = [], local.perform

    def counted(job, trial):
        done.append("cost" if job.device else "score")
        return perform(job, trial)

    def work(*arguments):
        done.clear()
        assert explore(spec, data, *arguments).status == 0
        return done.count("score"), done.count("cost")

    monkeypatch.setattr(local, "perform", counted)
    assert work("--vary", "automaton.delays=1,2") == (2, 2)
    assert work(*DELAYS) == (1, 1)
    assert work(*DELAYS) == (0, 0)
    assert work(*DELAYS, "--device", "ice40-hx8k") == (0, 3)
    assert work(*DELAYS, "--test", data) == (3, 0)
    write(data, "abracadabrc" * 20)
    assert work(*DELAYS) == (3, 0)
    write(spec, VERSE + "weight_max = 3\n")
    assert work(*DELAYS) == (3, 3)
    for path in Path("explore/done").iterdir():
        path.write_text('{"qual')
    assert work(*DELAYS) == (3, 3)
    monkeypatch.setattr(journal, "code_digest", lambda: "another release")
    assert work(*DELAYS) == (3, 3)


def test_data_that_changes_meanwhile_leaves_no_result(explore, monkeypatch):
    spec, data = verse()
    perform = local.perform
    monkeypatch.setattr(local, "perform", lambda *job: write(data, "ab") and perform(*job))
    assert "changed during the sweep" in explore(spec, data, *DELAYS).err
    assert not Path("explore/done").exists()


def test_with_no_best_point_the_old_best_spec_goes(explore):
    spec, data = verse()
    assert explore(spec, data, *DELAYS).status == 0
    assert explore(spec, data, *DELAYS, "--min-quality", 1.5).status == 1
    costing = "--device", "ice40-up5k", "--method", "route"
    huge = explore(spec, data, "--vary", "automaton.delays=256", *costing)
    assert huge.json["points"][0]["method"] == "quick"
    assert (huge.status, huge.json["front"], huge.json["best"]) == (1, [], None)
    assert not Path("explore/best.toml").exists()


def test_an_edited_best_spec_is_not_overwritten(explore):
    spec, data = verse()
    explore(spec, data, *DELAYS)
    assert "is also an input" in explore("explore/best.toml", data, *DELAYS).err
    edited = Path("explore/best.toml").read_text() + "# mine\n"
    write("explore/best.toml", edited)
    assert explore(spec, data, *DELAYS).status == 2
    assert Path("explore/best.toml").read_text() == edited


def test_best_spec_needs_no_other_file(explore):
    _, data = verse()
    spec = write("chip.toml", VERSE.replace('"abcdr"', '{ characters = "input.txt" }'))
    explore(spec, data, *DELAYS)
    assert neurochip.load("explore/best.toml").automaton.alphabet == "abcdr"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["input.txt", "--vary", "automaton.delay=1,2"], "did you mean 'delays'"),
        (["input.txt", *DELAYS, *DELAYS], "twice"),
        (["input.txt", *DELAYS, "--steps", 5], "--steps does not apply"),
        (["input.txt", *DELAYS, "--anomalous", "input.txt"], "needs --test"),
        (["input.txt", *DELAYS, "--min-quality", "nan"], "finite"),
        (["input.txt", *DELAYS, "--jobs", 0], "at least 1"),
        (["chip.toml", *DELAYS], "chip.toml, line 1"),
        (["absent.txt", *DELAYS], "absent.txt: no such file"),
        (DELAYS, "DATA"),
    ],
)
def test_bad_input_is_named(explore, arguments, cause):
    outcome = explore(verse()[0], *arguments)
    assert outcome.status == 2
    assert cause in outcome.json["error"]


def test_a_key_without_effect_is_pointed_out(explore, caplog):
    explore(*verse(), *DELAYS)
    assert "changes nothing" not in caplog.text
    spec, data = write("chip.toml", PAIR), write("in.csv", "a,b,is\n1,0,\n0,1,ab\n")
    explore(spec, data, "--labels", "is", "--vary", "network.defaults.train_at=1,2", "-o", "b")
    assert "train_at changes nothing" in caplog.text


def test_detection(explore):
    spec = write("chip.toml", VERSE)
    normal, odd = write("normal.txt", "abra\nabra\nrad\n"), write("odd.txt", "dd\nabr\ncc\nbb\n")
    files = write("learn.txt", "abra\n"), "--test", normal, "--anomalous", odd
    best = explore(spec, *files, "--vary", "automaton.boundaries=true").json["best"]
    # All four odd lines are flagged, and so is "rad".
    assert (best["details"]["precision"], best["details"]["recall"]) == (4 / 5, 1)
    assert best["quality"] == pytest.approx(8 / 9)


def test_a_template_parameter_against_expected_spikes(explore):
    # b follows a after 1, 3 and 6 ticks, and only the first two are wanted.
    events = write("events.csv", "tick,input\n0,a\n1,b\n20,a\n23,b\n40,a\n46,b\n")
    sweep = write("chip.toml", PAIR), events, "--vary", "network.neurons[ab].within=1,3,6"
    wanted = pytest.approx([2 / 3, 1, 4 / 5])
    for text in "tick,neuron\n2,ab\n24,ab\n", "Title\nStart;End;Neuron\n0;5;ab\n\n20;30;AB\n":
        assert qualities(explore(*sweep, "--expected", write("spikes.csv", text))) == wanted
    assert (
        tomllib.loads(Path("explore/best.toml").read_text())["network"]["neurons"][0]["within"] == 3
    )

    off = "--expected", write("spikes.csv", "tick,neuron\n1,ab\n25,ab\n")
    assert qualities(explore(*sweep, *off)) == [0, 0, 0]
    assert qualities(explore(*sweep, *off, "--tolerance", 1)) == wanted
    assert (
        "'ba' is no output"
        in explore(*sweep, "--expected", write("s.csv", "tick,neuron\n1,ba")).err
    )


@pytest.mark.parametrize("label", ["ab", "named by no neuron"])
def test_labels(explore, label):
    data = write("data.csv", "a,b,is\n" + f"1,0,\n0,1,{label}\n0,0,\n" * 4)
    sweep = write("chip.toml", PAIR), data, "--labels", "is"
    sweep += "--vary", "network.neurons[0].train_at=1,3,5"
    assert qualities(explore(*sweep)) == pytest.approx([1, 2 / 3, 0])
    # Four meetings train two of them, and the test film teaches the third nothing.
    assert qualities(explore(*sweep, "--test", data)) == [1, 1, 0]


def test_controller_return_is_that_of_the_last_quarter(cli, explore):
    spec = example("cartpole")
    outcome = explore(spec, "--vary", "seed=0", "--steps", 400, "--seeds", 1)
    episodes = cli("control", spec, "--steps", 400, "--json").json["episodes"]
    late = [episode["return"] for episode in episodes if episode["end_step"] > 300]
    assert qualities(outcome) == pytest.approx([sum(late) / len(late)])


def test_python_call_with_a_loaded_spec(explore):
    spec, data = verse()
    found = neurochip.explore(
        neurochip.load(spec), {"automaton.delays": range(1, 5)}, data, method="quick", jobs=1
    )
    assert found.best_spec == neurochip.load(found.files["spec"])
    assert found.best_spec.automaton.delays == found.best.settings["automaton.delays"]
    assert found.best.quality > found.points[0].quality
