import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from amaranth import Mux, Signal

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.cores import core_of
from neurochip.rtl.lib.storage import Ram
from neurochip.rtl.ports import ports_of
from neurochip.toolchain.export import Verilog, export_core
from neurochip.toolchain.verilog import to_verilog
from tests.generators.samples import SMALL, network, words_for, write_pair


def test_the_export_is_the_same_from_any_folder_and_names_no_path(tmp_path):
    texts = []
    for seed, name in enumerate(["one", "другая папка"]):
        (folder := tmp_path / name).mkdir()
        environment = {"PYTHONHASHSEED": str(seed), "NEUROCHIP_CACHE": str(folder / "cache")}
        command = [
            sys.executable,
            "-m",
            "neurochip",
            "verilog",
            write_pair(folder),
            "-o",
            "out put",
        ]
        subprocess.run(command, cwd=folder, env=os.environ | environment, check=True)
        texts.append((folder / "out put/pair.v").read_text())
    assert texts[0] == texts[1]
    assert not re.search(r"\.py\b|/\w+/\w+", texts[0])
    for expected in (
        "Latency: 4 clocks",
        "i_payload[1:0]",
        "state_counts_0_a_then_b",
        "module pair (",
    ):
        assert expected in texts[0]


@pytest.mark.parametrize("generation", ["-g2005", "-g2012"])
@pytest.mark.parametrize("name", SMALL)
def test_no_output_is_undefined_in_a_plain_bench_that_never_resets(name, generation, tmp_path):
    ports = ports_of(ChipPlan(SMALL[name]))
    outputs = ", ".join(port.name for port in ports if not port.is_input)
    declared = "".join(
        f"{'reg' if p.is_input else 'wire'} [{p.width - 1}:0] {p.name}{' = 0' * p.is_input};\n"
        for p in ports
    )
    (tmp_path / "bench.v").write_text(
        f"module bench;\n{declared}"
        f"{name} dut({', '.join(f'.{p.name}({p.name})' for p in ports)});\n"
        f'initial repeat (2400) begin #1 $display("%b", {{{outputs}}}); clk = ~clk;\n'
        "  if (!clk && $time > 20) i_valid = 1; end\nendmodule\n"
    )
    design = neurochip.write_verilog(SMALL[name], tmp_path)
    subprocess.run(["iverilog", generation, "bench.v", design], cwd=tmp_path, check=True)
    lines = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).split()
    assert len(lines) == 2400
    assert set("".join(lines)) == {"0", "1"}


@pytest.mark.parametrize("name", SMALL)
def test_no_core_multiplies_or_divides(name):
    code = re.sub(r"//.*|`timescale.*|\(\*.*\*\)", "", export_core(SMALL[name]).text)
    assert " + " in code or " - " in code or " ^ " in code
    assert not re.search(r"\s[*/%]\s", code)


def test_verilog_that_was_edited_is_replaced_only_by_force(tmp_path):
    path = neurochip.write_verilog(SMALL["printed"], tmp_path)
    path.write_text(edited := "// Mine\n" + path.read_text())
    with pytest.raises(neurochip.InputError, match="force"):
        neurochip.write_verilog(SMALL["printed"], tmp_path)
    assert path.read_text() == edited
    assert "Mine" not in neurochip.write_verilog(SMALL["printed"], tmp_path, force=True).read_text()


def test_awkward_names_stay_names():
    names = ["module", 'say "hi" \\', "кот", "пёс", "*/ `define X", "a.b", "a__b", "state_x"]
    neurons = [{"name": name, "synapses": [{"from": "wire"}], "train_at": 1} for name in names]
    spec = network(neurons, ["wire"])
    assert neurochip.cosimulate(spec, simulator="icarus", ticks=100).first_mismatch is None
    assert neurochip.estimate(spec).flip_flops > 0
    assert '"кот"' in export_core(spec).text


@pytest.mark.parametrize("name", ["folded", "printed", "hashed", "controller"])
def test_no_core_relies_on_what_a_ram_reads_during_a_write(name, monkeypatch):
    unspoiled = Ram._read_data

    def spoiled(ram, m, read, write):
        collided = Signal(reset_less=True)
        with m.If(read.en):
            m.d.sync += collided.eq(write.en & (write.addr == read.addr))
        data = Mux(collided, ~read.data, read.data)
        return unspoiled(ram, m, SimpleNamespace(en=read.en, addr=read.addr, data=data), write)

    monkeypatch.setattr(Ram, "_read_data", spoiled)
    verilog = Verilog(name, to_verilog(core_of(SMALL[name]), name))
    report = neurochip.cosimulate(SMALL[name], simulator="icarus", ticks=300, verilog=verilog)
    assert report.first_mismatch is None


@pytest.mark.parametrize("name", SMALL)
def test_learned_state_is_built_into_the_verilog(name):
    spec, chip = SMALL[name], neurochip.open(SMALL[name])
    chip.engine.process(words_for(spec, 200))
    options = {"simulator": "icarus", "ticks": 60, "state": chip.engine.state()}
    assert neurochip.cosimulate(spec, **options).first_mismatch is None
    assert neurochip.cosimulate(spec, verilog=export_core(spec), **options).mismatches
