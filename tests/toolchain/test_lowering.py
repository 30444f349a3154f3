# amaranth: UnusedElaboratable=no
"""Our Verilog against Amaranth's own back end, on random designs that use every construct."""

import operator
import random

import pytest
from amaranth import Array, Cat, Const, Module, Mux, Shape, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

import neurochip
from neurochip.rtl.lib.copies import Copy
from neurochip.toolchain.tools import run_yosys
from neurochip.toolchain.verilog import to_rtlil, to_verilog

BINARY = "add sub and_ or_ xor eq ne lt le gt ge".split()  # noqa: SIM905
CHECK = """
design -reset
read_rtlil {name}.il
read_verilog {name}.v
proc
miter -equiv -flatten -make_assert gold gate miter
hierarchy -top miter
sat -verify -prove-asserts -seq 3 miter
"""


class RandomBlock(wiring.Component):
    """Random statements on random expressions, and at the top more such blocks inside."""

    def __init__(self, seed, nested=True):
        self.rng, self.nested = random.Random(seed), nested
        ports = {f"i{k}": In(self.shape()) for k in range(3)}
        super().__init__(ports | {f"o{k}": Out(self.rng.randint(1, 6)) for k in range(4)})

    def shape(self):
        return Shape(self.rng.randint(1, 5), self.rng.random() < 0.4)

    def value(self, depth=3):
        rng = self.rng
        if not depth or rng.random() < 0.15:
            return rng.choice(self.known) if rng.random() < 0.8 else Const(rng.randint(-4, 9))
        a, b = self.value(depth - 1), self.value(depth - 1)
        small, low = b.as_unsigned()[:2], rng.randrange(len(a))
        return rng.choice(
            [
                *[lambda: getattr(operator, rng.choice(BINARY))(a, b)] * 6,
                lambda: rng.choice([~a, -a, abs(a), a.any(), a.all(), a.xor(), (~a).xor()]),
                lambda: rng.choice([a << small, a >> small, a.as_signed() >> small]),
                lambda: a.as_unsigned().word_select(small, rng.randint(1, 3)),
                lambda: rng.choice([a[low:], a[low].replicate(3), Cat(a, b)[:8], a.as_signed()]),
                lambda: Mux(self.value(1), a, b),
                lambda: Array([a, b, self.value(1), a])[small].as_value(),
            ]
        )()

    def statements(self, m, domain, target, depth=2):
        rng = self.rng
        for _ in range(rng.randint(1, 2)):
            kind, low = rng.randrange(4) if depth else 0, rng.randrange(len(target))
            if kind < 2:
                m.d[domain] += rng.choice([target, target[low:], target[low]]).eq(self.value())
            elif kind == 2:
                for branch in m.If(self.value(2).bool()), m.Elif(self.value(1)[0]), m.Else():
                    with branch:
                        if rng.random() < 0.7:
                            self.statements(m, domain, target, depth - 1)
            else:
                width = rng.choice([2, 4])
                cases = rng.choices([*range(2**width), "1" + "-" * (width - 1)], k=4 * width - 3)
                with m.Switch(Cat(self.known)[:width]):
                    for case in cases:
                        with m.Case(case):
                            if rng.random() < 0.9:
                                m.d[domain] += target.eq(self.value(0))
                    if rng.random() < 0.5:
                        with m.Default():
                            m.d[domain] += target.eq(self.value(1))

    def elaborate(self, platform):
        m, rng = Module(), self.rng
        registers = [
            Signal(self.shape(), name=name, init=-rng.randrange(2), reset_less=rng.random() < 0.5)
            for name in ("reg", "state_x")
        ]
        self.known = [self.i0, self.i1, self.i2, *registers]
        if self.nested:
            m.submodules.inner = inner = RandomBlock(rng.random(), nested=False)
            m.d.comb += [port.eq(self.value(1)) for port in (inner.i0, inner.i1, inner.i2)]
            self.known += [inner.o0, inner.o1, inner.o2]
            for seed in [rng.random()] * 2:
                members = RandomBlock(seed, False).signature.members
                ports = {name: Signal(member.shape, name=name) for name, member in members.items()}
                m.d.comb += [ports[f"i{k}"].eq(self.value(1)) for k in range(3)]
                m.submodules += Copy(RandomBlock, seed, False, **ports)
                self.known += [ports["o0"], ports["o3"]]
        for output in self.o0, self.o1, self.o2:
            self.statements(m, "comb", output)
            self.known.append(output)
        # One bit of a signal may depend on another.
        looped = Signal(2)
        m.d.comb += [looped[0].eq(self.value(1)), looped[1].eq(looped[0] ^ self.value(1))]
        m.d.sync += self.o3.eq(Cat(looped, *registers))
        for register in registers:
            self.statements(m, "sync", register)
        return m


def written(seed, folder):
    (folder / f"{seed}.il").write_text(to_rtlil(RandomBlock(seed), "gold"))
    (folder / f"{seed}.v").write_text(to_verilog(RandomBlock(seed), "gate"))
    return CHECK.format(name=seed)


def test_the_verilog_is_proved_equal_to_amaranths_own_netlist(tmp_path):
    run_yosys("".join(written(seed, tmp_path) for seed in range(16)), tmp_path)


def test_copies_share_one_module():
    texts = [to_verilog(RandomBlock(seed), "top") for seed in range(8)]
    assert all(text.count("module top__random_block ") == 1 for text in texts)
    assert max(text.count("\n  top__random_block ") for text in texts) == 2


def test_that_proof_can_fail(tmp_path):
    script = written(0, tmp_path)
    (tmp_path / "0.v").write_text((tmp_path / "0.v").read_text().replace("o3 <= {", "o3 <= ~{"))
    with pytest.raises(neurochip.ToolError, match="proof did fail"):
        run_yosys(script, tmp_path)
