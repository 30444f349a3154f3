"""Contents of RAM blocks under plain `synth_ice40`."""

import json
import random

import pytest
from amaranth import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

import neurochip
from neurochip.chip_spec.ram_mapping import Geometry
from neurochip.chip_spec.ram_padding import Padded, blocks_of
from neurochip.chip_spec.stores import RamStore
from neurochip.flow.gate_level import netlist_of
from neurochip.rtl.lib import storage
from neurochip.rtl.lib.storage import Ram
from neurochip.toolchain.tools import run_yosys
from neurochip.toolchain.verilog import to_verilog


class LoneRam(wiring.Component):
    def __init__(self, ram, written):
        self.ram, self.written = ram, written
        address, row = len(ram.read.addr), ram.plan.width
        ports = {"r_addr": In(address), "w_addr": In(address), "w_data": In(row), "w_en": In(1)}
        super().__init__(ports | {"r_data": Out(row)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = self.ram
        m.d.comb += [ram.read.addr.eq(self.r_addr), self.r_data.eq(ram.read.data)]
        m.d.comb += [ram.write.addr.eq(self.w_addr), ram.write.data.eq(self.w_data)]
        m.d.comb += ram.write.en.eq(self.w_en if self.written else 0)
        return m


def contents_kept(width, depth, use, folder):
    """The ones that were given, the ones that the blocks hold, and the number of blocks."""
    draw = random.Random(depth)
    # The top two columns are all zeros, and so is the first row, which spare rows repeat.
    init = [0, *(draw.getrandbits(width - 2) for _ in range(depth - 1))]
    ram = Ram(RamStore("rows", width, depth, init=init, rom=use == "rom"))
    (folder / "lone.v").write_text(to_verilog(LoneRam(ram, use == "ram"), "lone"))
    synthesis = "synth_ice40 -run :map_gates\nblackbox =A:whitebox"
    run_yosys(f"read_verilog lone.v\n{synthesis}\nwrite_json lone.json", folder)
    cells = json.loads((folder / "lone.json").read_bytes())["modules"]["lone"]["cells"].values()
    blocks = [cell["parameters"] for cell in cells if cell["type"] == "SB_RAM40_4K"]
    held = sum(block[f"INIT_{part:X}"].count("1") for block in blocks for part in range(16))
    return sum(row.bit_count() for row in init), held, len(blocks)


@pytest.mark.parametrize(
    ("width", "depth", "use"),
    [
        (5, 246, "ram"),
        (18, 83, "ram"),
        (11, 984, "ram"),
        (3, 1001, "ram"),
        (9, 1551, "ram"),
        (16, 256, "tied off"),
        (12, 768, "tied off"),
        (22, 150, "rom"),
        (32, 256, "tied off"),
    ],
)
def test_no_bit_is_lost_and_no_block_is_added(width, depth, use, tmp_path):
    given, held, blocks = contents_kept(width, depth, use, tmp_path)
    assert held == given
    assert blocks == blocks_of(Geometry(width, depth), "ice40", width)


def test_bits_are_lost_without_the_padding(tmp_path, monkeypatch):
    """When this fails, Yosys has been mended."""
    monkeypatch.setattr(storage, "padded", lambda geometry, init: Padded(geometry.width, init))
    given, held, _ = contents_kept(5, 246, "ram", tmp_path)
    assert held < given


def test_a_netlist_knows_what_was_learned():
    table = {"alphabet": "abcdr", "taps": [{"span": 3, "rows": 200}]}
    chip = neurochip.open(spec := neurochip.parse({"name": "mem", "automaton": table}))
    chip.learn("".join(random.Random(0).choices("abcdr", k=2000)))
    state = chip.engine.state()
    netlist = netlist_of(spec, state)
    report = neurochip.cosimulate(
        spec, simulator="icarus", ticks=150, state=state, verilog=netlist, compare_state=False
    )
    assert report.first_mismatch is None
