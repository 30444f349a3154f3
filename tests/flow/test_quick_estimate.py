import subprocess
import sys
from pathlib import Path

import pytest

import neurochip
from benchmarks.quick_estimate import TOLERANCE, errors, fit
from benchmarks.quick_specs import SORTS, sample
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.stores import RamStore
from neurochip.flow.quick.memory import count_ram
from neurochip.flow.quick.tables import as_selected, table_size
from neurochip.flow.quick.tally import Tally
from neurochip.rtl.top import Top
from neurochip.toolchain.cells import Resources

EXAMPLES = Path(neurochip.__file__).parent / "examples"


def example(name):
    return neurochip.load(EXAMPLES / name / "chip.toml")


def folded(spec):
    return spec.replace(network=spec.network.replace(architecture="folded"))


@pytest.mark.parametrize(
    ("make", "device"),
    [
        (lambda: example("word"), "ice40-up5k"),
        (lambda: folded(example("shape")), "ecp5-25f"),
        (lambda: example("verse"), "ice40-hx8k"),
        (lambda: example("frozenlake"), "ecp5-25f"),
        (lambda: example("shape").replace(bus={}), "ice40-up5k"),
        (lambda: sample("loops", 11), "ecp5-25f"),
        (lambda: sample("pixels", 0), "ice40-up5k"),
        (lambda: sample("forming", 6), "ice40-up5k"),
    ],
    ids=["parallel", "folded", "automaton", "controller", "bus", "loops", "pixels", "forming"],
)
def test_near_synthesis(make, device):
    """If this fails after a change to the RTL, follow that in flow/quick, and refit."""
    guess, truth = (neurochip.estimate(make(), device, method) for method in ("quick", "synth"))
    luts, flip_flops, blocks = errors(guess, truth)
    assert max(luts, flip_flops) <= TOLERANCE and blocks <= 1, (guess, truth)
    assert (guess.logic_cells or 0) == pytest.approx(truth.logic_cells or 0, rel=TOLERANCE)
    assert (guess.fits, guess.dsp_blocks) == (truth.fits, truth.dsp_blocks)


@pytest.mark.parametrize(
    "automaton",
    [
        {"alphabet": 34, "delays": 1, "weight_max": 2},
        {"alphabet": 8, "weight_max": 15, "taps": [{"span": 3, "rows": 1300}], "ram": "block"},
    ],
    ids=["padding makes LUT RAM cheaper", "more rows than the span can name"],
)
def test_a_taps_ram_blocks_are_those_of_synthesis(automaton):
    spec = neurochip.parse({"name": "memory", "automaton": automaton})
    guess, truth = (neurochip.estimate(spec, "ecp5-25f", method) for method in ("quick", "synth"))
    assert guess.ram_blocks == truth.ram_blocks


def test_a_horizon_of_one_saves_the_flip_flops_that_synthesis_finds():
    spec = sample("forming", 30_010)

    def saved(method):
        specs = (spec.replace(controller=spec.controller.replace(horizon=h)) for h in (1, 2))
        short, long = (neurochip.estimate(each, "ice40-up5k", method).flip_flops for each in specs)
        return long - short

    assert saved("quick") == pytest.approx(saved("synth"), abs=3)


@pytest.mark.parametrize("sort", SORTS)
def test_every_random_spec_gets_an_estimate_with_the_cores_timing(sort):
    for seed in range(4):
        spec = sample(sort, seed)
        found, top = neurochip.estimate(spec, "ecp5-85f", "quick"), Top(ChipPlan(spec))
        assert found.luts > 0 and found.flip_flops > 0
        assert found.latency_cycles == top.latency_cycles


def test_a_chip_with_no_state_can_have_a_bus():
    bare = sample("quantiser", 0)
    without, wrapped = (neurochip.estimate(s, method="quick") for s in (bare, bare.replace(bus={})))
    assert wrapped.luts > without.luts + 100


@pytest.mark.parametrize("name", ["tone", "text", "pilot"])
def test_the_command_loads_nothing_heavy(name):
    script = (
        "import sys; from neurochip.cli import run_command; "
        "assert run_command(['estimate', sys.argv[1], '--method', 'quick']) == 0; "
        "assert not {'numba', 'amaranth'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, EXAMPLES / name / "chip.toml"], check=True)


def test_json_has_the_fields_of_synthesis(cli):
    arguments = "estimate", EXAMPLES / "word/chip.toml", "--device", "ice40-up5k", "--json"
    guess, truth = (cli(*arguments, "--method", method).json for method in ("quick", "synth"))
    assert guess.keys() == truth.keys()
    assert (guess["method"], guess["fmax_mhz"], guess["tools"]) == ("quick", None, {})


def test_a_network_too_large_is_offered_folded_without_synthesis():
    neuron = {"synapses": [{"from": "x"}]}
    network = {"inputs": ["x"], "neurons": [neuron | {"name": f"n{n}"} for n in range(1000)]}
    found = neurochip.estimate(
        neurochip.parse({"name": "big", "network": network}), "ice40-up5k", "quick"
    )
    assert (found.fits, found.folded.fits, found.folded.method) == (False, True, "quick")


@pytest.mark.parametrize(
    ("table", "device", "cause"),
    [
        ({"alphabet": 2000}, "ecp5-85f", "hardware takes up to"),
        ({"alphabet": 4, "ram": "lut"}, "ice40-up5k", "no LUT RAM"),
        ({"alphabet": 4}, "xc7-a35t", "no quick estimate"),
    ],
)
def test_refusals(table, device, cause):
    spec = neurochip.parse({"name": "memory", "automaton": table | {"delays": 1}})
    with pytest.raises(neurochip.InputError, match=cause):
        neurochip.estimate(spec, device, "quick")


@pytest.mark.parametrize(
    ("family", "width", "depth", "style", "blocks"),
    [
        ("ice40", 5, 5, "auto", 0),
        ("ice40", 5, 5, "block", 1),
        ("ice40", 17, 256, "auto", 2),
        ("ice40", 4, 1024, "auto", 1),
        ("ecp5", 32, 32, "auto", 0),
        ("ecp5", 95, 41, "auto", 0),
        ("ecp5", 37, 512, "auto", 2),
    ],
)
def test_ram_blocks(family, width, depth, style, blocks):
    tally = Tally(family)
    count_ram(tally, RamStore("ram", width, depth, style=style))
    assert tally.ram_blocks == blocks


@pytest.mark.parametrize(
    ("values", "luts", "columns"),
    [
        ([5] * 8, 0, 0),
        (list(range(64)), 0, 6),
        ([7 - row for row in range(8)], 3, 3),
        ([3 * (row.bit_count() % 2) for row in range(128)], 2, 1),
        ([int(row == 1000) for row in range(1024)], 3, 1),
    ],
    ids=["constant", "the index", "its inverse", "parity twice", "one row"],
)
def test_a_table_costs_what_its_contents_need(values, luts, columns):
    assert table_size(values) == (luts, columns)


def test_multiplexers_repeat_the_last_rows():
    assert as_selected([1, 2, 3, 4, 5, 6]) == [1, 2, 3, 4, 5, 6, 5, 6]
    assert as_selected([1, 2, 3]) == [1, 2, 3, 3]


def flip_flops_with(*synapses, **keys):
    """Of a neuron that also reads a tap of itself, and one 100 ticks back on `far`."""
    wiring = [{"from": "far", "delay": 100}, {"from": "n", "delay": 5}, *synapses]
    neuron = {"name": "n", "synapses": wiring, "on_fire": "mask"} | keys
    spec = neurochip.parse({"name": "a", "network": {"inputs": ["x", "far"], "neurons": [neuron]}})
    return neurochip.estimate(spec, "ecp5-25f", "quick").flip_flops


def test_a_neuron_that_synthesis_finds_dead_keeps_no_history_alive():
    def window(stretch, invert=False):
        return {"from": "x", "stretch": stretch, "invert": invert}

    assert flip_flops_with(window(3), window(2, invert=True)) > 100
    assert flip_flops_with(window(2), window(3, invert=True)) < 40
    assert flip_flops_with(window(2), window(3, invert=True), need=3) > 100
    assert flip_flops_with(gate="x") > 100
    assert flip_flops_with(gate="n") < 40


def test_an_encoder_loses_the_channels_that_no_neuron_reads():
    def encoder_blocks(columns, read):
        channels = [{"column": column, "levels": [301]} for column in columns]
        neurons = [{"name": "n", "synapses": [{"from": f"{name}.level.0"} for name in read]}]
        tables = {"encoder": {"type": "levels", "channels": channels}}
        spec = neurochip.parse({"name": "a", "network": {"neurons": neurons}} | tables)
        return neurochip.estimate(spec, "ice40-up5k", "quick").blocks["encoder"]["flip_flops"]

    assert encoder_blocks("abc", "a") == pytest.approx(encoder_blocks("a", "a"), abs=1)
    assert encoder_blocks("abc", "abc") > 2 * encoder_blocks("a", "a")


def test_fitting_recovers_a_planted_coefficient():
    known = []
    for gates in range(100, 2000, 100):
        tally = Tally("ecp5")
        tally.add("gates", gates, 10)
        tally.add("control", 500)
        known.append((tally, Resources(round(1.3 * gates) + 500, 10, 0, 0)))
    assert fit(known)["ecp5"]["luts"] == pytest.approx({"gates": 1.3, "control": 1}, abs=0.02)
