"""The core in other people's frameworks."""

import re
import subprocess
from pathlib import Path

import pytest
from amaranth import Module
from amaranth.lib import fifo, wiring
from amaranth.sim import Simulator
from litex.build.generic_platform import Pins
from litex.build.sim import SimPlatform
from litex.soc.integration.soc_core import SoCCore
from litex.soc.interconnect import wishbone
from migen import ClockDomain

import neurochip
from neurochip.chip_spec import registers
from neurochip.chip_spec.words import from_integers, to_integers
from neurochip.golden_model.chain import model_of
from neurochip.litex import LiteXCore
from neurochip.rtl.bus.wishbone import WishbonePort
from tests.generators.samples import assert_same
from tests.generators.tiny_specs import part, spec_file, tiny, words_of


def simulate(design, *benches):
    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    for bench in benches:
        simulator.add_testbench(bench)

    async def watchdog(context):
        await context.delay(1e-4)
        pytest.fail("the simulation hung")

    simulator.add_testbench(watchdog, background=True)
    simulator.run()


@pytest.mark.parametrize("kind", ["automaton", "folded"])
def test_the_component_loses_nothing_between_the_librarys_fifos(kind):
    spec, model = tiny(kind), model_of(tiny(kind))
    words = words_of(spec, 90)
    model.process(part(words, 0, 60))
    model.reset()
    m, words, given = Module(), part(words, 60, 90), []
    m.submodules.core = core = neurochip.component(spec, model.state())
    m.submodules.before = before = fifo.SyncFIFOBuffered(width=core.plan.word.size, depth=4)
    m.submodules.after = after = fifo.SyncFIFO(width=core.plan.result.size, depth=2)
    wiring.connect(m, before.r_stream, core.i)
    wiring.connect(m, core.o, after.w_stream)
    wanted = model.process(words)

    async def send(context):
        for word in to_integers(core.plan.encode(words)):
            context.set(before.w_data, word)
            context.set(before.w_en, 1)
            await context.tick().until(before.w_rdy)
        context.set(before.w_en, 0)

    async def receive(context):
        await context.tick().until(after.r_rdy)
        await context.tick().repeat(400)
        assert not context.get(before.w_rdy)
        context.set(after.r_en, 1)
        while len(given) < len(core.plan.encode_results(wanted)):
            given.extend(await context.tick().sample(after.r_data).until(after.r_rdy))

    simulate(m, send, receive)
    assert_same(core.plan.decode(from_integers(given, core.plan.result.size)), wanted)


def test_a_wishbone_cycle_that_was_given_up_does_not_answer_the_next():
    port, answers = WishbonePort(), []

    async def master(context):
        for address, patience in (1, 2), (2, 40):
            context.set(port.bus.adr, address)
            context.set(port.bus.cyc, 1)
            context.set(port.bus.stb, 1)
            for _ in range(patience):
                *_, ack, data = await context.tick().sample(port.bus.ack, port.bus.dat_r)
                if ack:
                    answers.append(data)
                    break
            context.set(port.bus.cyc, 0)
            await context.tick()

    async def slow_registers(context):
        for _ in range(2):
            await context.tick().until(port.request.valid)
            await context.tick().repeat(6)
            context.set(port.response.payload.data, 100 + context.get(port.request.payload.index))
            for level in 1, 0:
                context.set(port.response.valid, level)
                context.set(port.request.ready, level)
                await context.tick()

    simulate(port, master, slow_registers)
    assert answers == [102]


BENCH = """
module bench;
  reg clk = 0, stb = 0, we = 0;
  reg [29:0] adr;
  reg [31:0] data;
  wire [31:0] answer;
  wire ack, err, irq;
  always #5 clk = !clk;
  initial #50000 $finish;
  soc soc (.clk(clk), .adr(adr), .dat_w(data), .dat_r(answer), .sel(4'hF), .cyc(stb), .stb(stb),
      .we(we), .ack(ack), .err(err), .irq(irq));
  task access(input write, input [31:0] address, input [31:0] value);
    begin
      repeat (40) @(negedge clk);
      {stb, we, adr, data} = {1'b1, write, address[31:2], value};
      @(posedge clk) while (ack !== 1) @(posedge clk);
      $display("saw %%0d %%0d %%0d", err, irq, write || err ? 0 : answer);
      @(negedge clk) stb = 0;
    end
  endtask
  initial begin
    #12000 %s
  end
endmodule
"""


def test_a_litex_soc_reaches_the_core_through_its_own_interconnect(cli):
    outer = wishbone.Interface(data_width=32, address_width=32, addressing="word")
    widths = {"adr": 30, "dat_w": 32, "sel": 4, "cyc": 1, "stb": 1, "we": 1}
    widths |= {"dat_r": 32, "ack": 1, "err": 1, "irq": 1, "clk": 1}
    platform = SimPlatform("none", [(name, 0, Pins(width)) for name, width in widths.items()])
    pins = {name: platform.request(name) for name in widths}
    soc = SoCCore(platform, 1e8, cpu_type=None, with_uart=False, with_timer=False)
    soc.cd_sys = ClockDomain("sys")
    soc.irq.enable()
    core = LiteXCore(platform, spec_file("parallel"), "out")
    core.attach(soc, 0x9000_0000)
    soc.bus.add_master("bench", outer)
    soc.comb += [soc.cd_sys.clk.eq(pins["clk"]), pins["irq"].eq(core.ev.irq)]
    soc.comb += [getattr(outer, name).eq(pins[name]) for name in list(widths)[:6]]
    soc.comb += [pins[name].eq(getattr(outer, name)) for name in ("dat_r", "ack", "err")]
    soc.finalize()
    assert "tiny" in soc.irq.locs
    platform.get_verilog(soc, name="soc", regular_comb=False).write("soc.v")

    words = part(words_of(core.spec, 10), 0, 1)
    plan = neurochip.component(core.spec).plan
    result = plan.encode_results(model_of(core.spec).process(words)).item()
    script = [
        ((0, registers.ID, 0), (0, 0, registers.MAGIC)),
        ((0, registers.RESULT, 0), (1, 0, 0)),
        ((1, registers.IRQ_ENABLE, registers.EVENTS.mask("result")), (0, 0, 0)),
        ((1, registers.WORD, plan.encode(words).item()), (0, 0, 0)),
        ((0, registers.RESULT, 0), (0, 1, result)),
        ((0, registers.ID, 0), (0, 0, registers.MAGIC)),
    ]
    calls = (f"access({w}, 32'd{0x9000_0000 + r.offset}, {v});" for (w, r, v), _ in script)
    Path("bench.v").write_text("`timescale 1ns / 1ps" + BENCH % "\n".join(calls))
    sources = [source[0] for source in platform.sources]
    subprocess.run(["iverilog", "-s", "bench", "bench.v", "soc.v", *sources], check=True)
    printed = subprocess.check_output(["vvp", "-n", "a.out"], text=True, timeout=60)
    assert re.findall(r"saw (.*)", printed) == [" ".join(map(str, seen)) for _, seen in script]
