import re
from dataclasses import replace
from pathlib import Path

import pytest

import neurochip
from neurochip.toolchain.devices import DEVICES, Device
from neurochip.toolchain.export import export_core
from neurochip.toolchain.synthesis import route_folder
from tests.generators.samples import SMALL, words_for, write_pair
from tests.generators.tiny_specs import tiny


@pytest.mark.parametrize("device", ["ice40-hx8k", "ecp5-45f", "xc7-a35t", "gowin-gw1nr9"])
def test_synthesis_counts_the_ram_and_no_multiplier(device):
    automaton = SMALL["printed"].automaton.replace(ram="block")
    result = neurochip.estimate(SMALL["printed"].replace(automaton=automaton), device)
    assert (result.ram_blocks, result.dsp_blocks, result.fits) == (3, 0, True)
    assert result.luts > 50 and result.flip_flops > 32
    assert result.fmax_mhz is None
    assert result.blocks["automaton.weights.tap*_ram"]["ram_blocks"] == 3
    assert result.blocks["waking"]["flip_flops"] == 11
    for key in "luts", "flip_flops":
        assert sum(block[key] for block in result.blocks.values()) == getattr(result, key)


@pytest.mark.parametrize(
    ("device", "resource", "logged"),
    [("ecp5-25f", "luts", r"Total LUT4s: +(\d+)"), ("ice40-up5k", "logic_cells", r"_LC: +(\d+)/")],
)
def test_routing_keeps_the_whole_core_and_does_not_count_the_harness(device, resource, logged):
    spec = SMALL["printed"]
    result = neurochip.estimate(spec, device, "route")
    log = (route_folder(export_core(spec), DEVICES[device], 1) / "route.log").read_text()
    harness = int(re.search(logged, log)[1]) - getattr(result, resource)
    assert 0 < harness < 60
    assert result.fmax_mhz > 20
    path = result.critical_path
    assert {step.block for step in path} & result.blocks.keys()
    delay = sum(step.logic_ns + step.routing_ns for step in path)
    assert delay == pytest.approx(1000 / result.fmax_mhz, rel=0.05)


def test_a_design_with_too_much_lut_ram_does_not_fit():
    taps = [{"delay": delay, "span": 2, "rows": 256} for delay in (1, 2, 3)]
    table = {"alphabet": 32, "ram": "lut", "taps": taps}
    result = neurochip.estimate(
        neurochip.parse({"name": "big", "automaton": table}), "gowin-gw1nr9"
    )
    assert [row for row in result.rows() if row[1] > row[2]] == [("LUT RAMs", 384, 270)]
    assert not result.fits


@pytest.mark.parametrize(
    ("device", "method"), [("ecp5-25f", "quick"), ("ecp5-25f", "synth"), ("xc7-a35t", "synth")]
)
def test_lut_ram_can_run_out_in_every_family_that_has_it(device, method, monkeypatch):
    spec = SMALL["printed"].replace(automaton=SMALL["printed"].automaton.replace(ram="lut"))
    needed = neurochip.estimate(spec, device, method).lut_rams
    for limit, fits in (needed, True), (needed - 1, False):
        monkeypatch.setitem(DEVICES, device, replace(DEVICES[device], lut_rams=limit))
        assert needed > 0 and neurochip.estimate(spec, device, method).fits == fits


def test_state_may_be_a_path(tmp_path):
    spec, path = SMALL["printed"], tmp_path / "learned.npz"
    chip = neurochip.open(spec)
    chip.engine.process(words_for(spec, 200))
    chip.save(path)
    state = chip.engine.state()
    assert neurochip.estimate(spec, state=str(path)) == neurochip.estimate(spec, state=state)
    by_path, by_value, blank = (
        neurochip.write_verilog(spec, tmp_path / str(number), state=given).read_text()
        for number, given in enumerate([str(path), state, None])
    )
    assert by_path == by_value != blank
    with pytest.raises(neurochip.InputError, match="absent"):
        neurochip.estimate(spec, method="quick", state=tmp_path / "absent")


def test_the_command_prints_a_table_or_json(cli, tmp_path):
    assert re.search(r"flip-flops +\d+ +24,288", cli("estimate", write_pair(tmp_path)).out)
    fields = "luts flip_flops ram_blocks dsp_blocks fits fmax_mhz clocks_per_tick logic_cells"
    assert cli("estimate", "chip.toml", "--json").json.keys() >= set(fields.split())
    refused = cli("estimate", "chip.toml", "--device", "xc7-a35t", "--method", "route")
    assert (refused.status, "synthesis counts only" in refused.err) == (2, True)


def test_a_design_far_past_every_device_is_not_synthesised():
    rows, device = 32768, "ecp5-85f"
    table = {"alphabet": 256, "weight_max": 15, "taps": [{"span": 4, "rows": rows}]}
    result = neurochip.estimate(neurochip.parse({"name": "huge", "automaton": table}), device)
    assert (result.method, result.fits) == ("quick", False)


def test_a_parallel_network_that_does_not_fit_gets_the_folded_figures(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(DEVICES, "ecp5-25f", Device("ecp5-25f", "ecp5", 2000, 600, 56, 0))
    neuron = '{{ name = "n{}", synapses = [{{ from = "a", delay = {} }}, {{ from = "n{}" }}] }},'
    neurons = "".join(neuron.format(i, i % 9, i // 2) for i in range(90))
    spec = write_pair(tmp_path, f'name = "wide"\n[network]\ninputs = ["a"]\nneurons = [{neurons}]')
    outcome = cli("estimate", spec)
    assert outcome.status == 1
    assert re.search(r'DOES NOT FIT.*architecture = "folded".*Fits', outcome.out, re.DOTALL)


def test_the_quick_estimate_is_broken_down_by_stage():
    result = neurochip.estimate(tiny("controller", {}), method="quick")
    assert result.blocks.keys() == {"network", "network_link", "controller", "bus", "waking"}
    assert sum(block["luts"] for block in result.blocks.values()) == result.luts


@pytest.mark.parametrize(
    ("neurons", "architecture", "smaller"),
    [(2, "folded", "parallel"), (2, "parallel", None), (300, "parallel", "folded")],
)
def test_the_other_architecture_is_named_if_it_is_smaller(cli, neurons, architecture, smaller):
    neuron = '{{ name = "n{}", synapses = [{{ from = "a", delay = {} }}, {{ from = "b" }}] }},'
    table = f'inputs = ["a", "b"]\narchitecture = "{architecture}"\n'
    listed = "".join(neuron.format(n, n % 9) for n in range(neurons))
    spec = write_pair(Path(), f'name = "net"\n[network]\n{table}neurons = [{listed}]')
    found = cli("estimate", spec, "--method", "quick", "--json").json["smaller"]
    assert (found and found["architecture"]) == smaller
    assert ("would be smaller" in cli("estimate", spec, "--method", "quick").out) == bool(smaller)
