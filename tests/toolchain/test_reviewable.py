"""The Verilog as a reviewer and a linter meet it."""

import re
import shutil
import subprocess
from pathlib import Path

import pyslang
import pytest

import neurochip
from neurochip.toolchain.export import export_top
from neurochip.toolchain.hierarchy import declarations
from neurochip.toolchain.ram_text import without_zero_rows
from tests.generators.samples import SMALL, network, write_pair
from tests.generators.tiny_specs import tiny

EXAMPLES = Path(neurochip.__file__).with_name("examples")
SPECS = {
    **{name: lambda name=name: SMALL[name] for name in SMALL},
    "own clock": lambda: tiny("controller", {"own_clock": True}),
    "bus": lambda: tiny("folded", {}),
}
EVERY_EXAMPLE = {
    f"example {path.parent.name}": lambda path=path: neurochip.load(path)
    for path in sorted(EXAMPLES.glob("*/chip.toml"))
}
# Debian's is too old for cocotb, so the one on the path is often another.
VERILATORS = {Path(p) for p in (shutil.which("verilator"), "/usr/bin/verilator") if p}


def slang_says(*texts):
    compilation = pyslang.ast.Compilation()
    for text in texts:
        compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromText(text))
    return [str(each.code) for each in compilation.getAllDiagnostics() if each.isError()]


@pytest.mark.parametrize("name", SPECS | EVERY_EXAMPLE)
def test_the_file_can_be_reviewed(name):
    verilog = export_top((SPECS | EVERY_EXAMPLE)[name]())
    text, top = verilog.text, verilog.name
    modules = re.findall(r"^(.*)\nmodule (\w+)", text, re.MULTILINE)
    assert modules[0][1] == top and len(modules) > 1
    for comment, module in modules[1:]:
        assert module.startswith(f"{top}__") and re.match(r"// \S", comment), module
    assert text.index("`timescale") < text.index("\nmodule")
    assert max(map(len, text.splitlines())) <= 200
    assert not re.search(r"'[bh][0-9a-f]*[xz]|always @\*", text)
    registers = [found.name for found in declarations(text, top) if found.is_register]
    assert registers
    assert not [name for name in registers if re.match(r"(signal|like|register|n\d)(_\d+)?$", name)]
    assert slang_says(text) == []


@pytest.mark.verilator
@pytest.mark.parametrize("name", SPECS)
def test_verilator_warns_only_that_the_modules_share_a_file(name, tmp_path):
    path = neurochip.write_verilog(SPECS[name](), tmp_path)
    for verilator in filter(Path.exists, VERILATORS):
        command = [verilator, "--lint-only", "-Wall", "-Wno-DECLFILENAME", path]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_cores_with_the_same_blocks_share_a_design():
    texts = [export_top(SMALL["printed"].replace(name=name)).text for name in ("a", "a_weights")]
    modules = re.findall(r"^module (\w+)", "".join(texts), re.MULTILINE)
    assert len(modules) == len(set(modules)) > 2
    assert slang_says(*texts) == []
    assert slang_says("module broken; assign a = b[; endmodule")


def test_a_long_name_is_broken_inside_its_comment():
    name = "x" * 130 + " verilator lint_off" * 3
    text = export_top(network([{"name": name, "synapses": [{"from": "a"}]}])).text
    assert max(map(len, text.splitlines())) <= 200
    assert not re.search(r"//\s*(verilator|lint_off)", text)


@pytest.mark.parametrize("simulator", ["icarus", "cxxrtl"])
def test_a_flat_file_of_an_earlier_release_is_still_checked(cli, tmp_path, simulator):
    flat = Path(__file__).with_name("flat_pair.v")
    arguments = "--verilog", flat, "--sim", simulator, "--ticks", 200, "--json"
    found = cli("cosim", write_pair(tmp_path), *arguments).json
    assert found["passed"] and found["coverage"]["state comparisons"]


def test_a_file_saved_by_a_windows_editor_is_read_alike(cli, tmp_path):
    path = neurochip.write_verilog(neurochip.load(write_pair(tmp_path)), tmp_path)
    text = path.read_text().replace("\n  ", "\n\t").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    found = cli("cosim", "chip.toml", "--verilog", path, "--ticks", 200, "--json").json
    assert found["passed"] and found["coverage"]["state comparisons"]


def test_loops_over_a_deep_ram_stay_short_and_the_blank_ones_can_be_dropped():
    table = {"alphabet": 2, "taps": [{"span": 14, "rows": 8192}]}
    text = export_top(neurochip.parse({"name": "deep", "automaton": table})).text
    ends = [int(end) for end in re.findall(r"for \(k = \d+; k <=? (\d+)", text)]
    assert sum(ends) > 8000 and max(ends) <= 4000
    assert "for (k" not in without_zero_rows(text)
