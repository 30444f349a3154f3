"""Compiled firmware on a simulated PicoRV32, with the core on its bus."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import pythondata_cpu_picorv32

import neurochip
from neurochip.bundle.sources import c_header
from neurochip.host.dump import read_dump, write_dump
from tests.generators.samples import assert_same

HERE, CPU = Path(__file__).parent, Path(pythondata_cpu_picorv32.data_location)
OK, OUT_OF_RANGE, OTHER_CHIP = 0, -1, -4


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def automaton(alphabet, bus):
    table = {"alphabet": alphabet, "delays": 2, "boundaries": True}
    return neurochip.parse({"name": "tiny", "automaton": table, "bus": bus})


@pytest.mark.parametrize("bus", [{"protocol": "wishbone"}, {"own_clock": True}], ids=["wb", "axi"])
def test_firmware_learns_is_interrupted_saves_and_refuses_a_foreign_image(bus, cli):
    tools = [f"riscv64-{system}-" for system in ("unknown-elf", "elf", "linux-gnu")]
    prefix = next((prefix for prefix in tools if shutil.which(f"{prefix}gcc")), None)
    assert prefix, "there is no RISC-V compiler; `make riscv` installs one"
    spec = automaton("abc", bus)
    neurochip.write_verilog(spec, ".")
    Path("tiny.h").write_text(c_header(spec))
    write_dump("foreign.bin", automaton("xyz", bus))  # Of the same size.
    Path("foreign.inc").write_text(",".join(map(hex, np.fromfile("foreign.bin", "<u4"))))

    Path("link.ld").write_text("SECTIONS { .text 0 : { *(.init) *(.text*) } }")
    flags = "-march=rv32i -mabi=ilp32 -O2 -ffreestanding -nostdlib -static -Wall -Wextra -Werror"
    sources = HERE / "start.S", HERE / "firmware.c"
    run(f"{prefix}gcc", *flags.split(), "-I.", "-I", CPU / "firmware", "-Tlink.ld", *sources)
    run(f"{prefix}objcopy", "-O", "verilog", "a.out", "firmware.hex")
    design = HERE / "system.v", "tiny.v", CPU / "picorv32.v"
    run("iverilog", f"-D{spec.bus.protocol.upper()}", "-s", "system", "-o", "system", *design)
    printed = list(map(int, re.findall(r"printed (\S+)", run("vvp", "-n", "system"))))

    recalled = [2, *b"cb"]
    learning, interrupts = [OK, OK, OUT_OF_RANGE], [0, 1]
    wanted = [*learning, *interrupts, OK, OTHER_CHIP, *recalled, OK, *recalled, 1]
    assert printed[: len(wanted)] == wanted
    np.array(printed[len(wanted) :], "<i4").tofile("saved.bin")
    with neurochip.open(spec) as chip:
        chip.learn("acb")
        chip.score("acb", end=True)
        chip.score("ab", end=True)
        assert_same(read_dump("saved.bin", spec), chip.engine.state())
