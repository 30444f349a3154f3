"""Lets the one bench check a wrapped core, through its bus and under backpressure."""

import re
from pathlib import Path
from string import Template

from neurochip.chip_spec import registers
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.words import lanes
from neurochip.rtl.bus.axi import tdata_bits
from neurochip.rtl.ports import ports_of
from neurochip.rtl.top import Top
from neurochip.toolchain.export import Verilog

INSTANCE = "dut"
_STALL_CYCLES = 1024  # Sixteen of the adapter's dead stops in a row: too rare to meet.
_ACCESS_CYCLES = 12  # Twice what one takes, for the polls and stalls between.


def adapted(spec: Spec, verilog: Verilog) -> Verilog:
    """The wrapped `verilog`, untouched, under a top module with a bare core's ports."""
    top, name = Top(ChipPlan(spec)), f"{spec.name}_adapted"
    for port in top.ports:
        bits = rf"\[{port.width - 1}:0\]\s*" if port.width > 1 else ""
        if not re.search(rf"{bits}\b{port.name}\b", verilog.text):
            raise InputError(f"the Verilog has no {port.width}-bit port {port.name}")
    i_bits, o_bits = top.plan.word.size, top.plan.result.size
    spare = [port for port in ports_of(top.plan) if port.name.startswith("config_")]
    source = Path(__file__).with_name(f"{top.protocol}_adapter.v")
    adapter = Template(source.read_text(encoding="utf-8")).substitute(
        {
            f"{register.name.lower()}_offset": f"{registers.ADDRESS_BITS}'d{register.offset}"
            for register in registers.REGISTERS
        }
        | {f"{flag}_event": registers.EVENTS.mask(flag) for flag in registers.EVENTS.flags},
        adapter=name,
        name=spec.name,
        i_bits=i_bits,
        o_bits=o_bits,
        s_bits=tdata_bits(i_bits),
        m_bits=tdata_bits(o_bits),
        i_lanes=lanes(i_bits),
        o_lanes=lanes(o_bits),
        spare_ports="".join(f"input [{port.width - 1}:0] {port.name}, " for port in spare),
        core_clock=".core_clk(clk)," if top.own_clock else "",
        address_bits=registers.ADDRESS_BITS,
        idle_status=registers.STATUS.mask("idle"),
    )
    return Verilog(name, f"{verilog.text}\n{adapter}")


def plan_as_seen(spec: Spec) -> ChipPlan:
    """The core with the timing that the bench sees. Stalls leave only a bound on the latency."""
    plan = ChipPlan(spec)
    if spec.bus:
        queued = 64 if spec.bus.own_clock else 4  # Words that can be ahead of a new one.
        a_result = plan.latency_cycles + plan.clocks_per_tick + 8 * plan.packet_words
        if spec.bus.protocol == "wishbone":
            moves = lanes(plan.word.size) + 1 + plan.packet_words * (lanes(plan.result.size) + 1)
            a_result += _ACCESS_CYCLES * moves
        plan.latency_cycles = queued * a_result + plan.sweep_cycles + _STALL_CYCLES
        plan.fixed_latency = False
    return plan
