"""Proves that a mutant can never show at a chip's ports, for `benchmarks.mutation`.

Two whole copies of a design are too much for ABC. So the mutant has its own copy only of the
flip-flops near the fault, and must be shown to give all others the values that the right design
does. Where that fails, the flip-flops that are a clock further away are copied too.
"""

import re
import tempfile
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import islice
from pathlib import Path

from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.ports import ports_of
from neurochip.toolchain.solver import RUN_ABC
from neurochip.toolchain.tools import run_yosys

SELECTOR_BITS = 12
_REACHES = 0, 1, 2, 4
"""In clocks from the fault."""
_LOWER = """
read_rtlil netlist.il
{mutations}
read_verilog surroundings.v
hierarchy -top surroundings
flatten -noscopeinfo
attrmap -remove keep
memory_map
techmap
opt -fast
dffunmap
setundef -zero -undriven -init
aigmap
opt_clean -purge
write_aiger -ascii -zinit -symbols design.aag
"""
_PROVE = """
read_aiger {number}.aig; strash; lcorr; write_aiger {number}.rest.aig
addflop; strash; pdr -T 5; write_status {number}.txt
"""
"""Some proofs need over a second, and a slow machine should reach the same verdicts."""
_CONSTANT_0 = re.compile(rb"aig \d+ \d+ 0 1 0\n0\n")
"""No flip-flop or gate is left. Where `lcorr` gets so far, `pdr` has no verdict."""


def switched(mutation: str, number: int) -> str:
    """The Yosys command for a mutation that is in force while the input `mutant` is `number`."""
    return f"{mutation} -ctrl mutant {SELECTOR_BITS} {number}"


def equivalent(plan: ChipPlan, netlist: str, mutations: Mapping[int, str]) -> set[int]:
    """The numbers of those mutations of the RTLIL `netlist` that are proved harmless."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "netlist.il").write_text(netlist)
        (work / "surroundings.v").write_text(_surroundings(plan))
        applied = (switched(mutation, number) for number, mutation in mutations.items())
        run_yosys(_LOWER.format(mutations="\n".join(applied)), work)
        design = Design((work / "design.aag").read_text())
    return design.equivalent(mutations)


def _surroundings(plan: ChipPlan) -> str:
    """`forget` and new wiring come only while idle, and a payload counts only while it is valid."""
    ports = ports_of(plan)
    legal = {name: f"{name} & idle & ~i_valid" for name in ("forget", "config_write")}
    pins = ", ".join(f".{p.name}({legal.get(p.name, p.name)})" for p in ports)
    inputs = "".join(f"input [{p.width - 1}:0] {p.name}, " for p in ports if p.is_input)
    wires = "".join(f"wire [{p.width - 1}:0] {p.name};\n" for p in ports if not p.is_input)
    return (
        f"module surroundings(input [{SELECTOR_BITS - 1}:0] mutant, {inputs}"
        f"output [{plan.result.size + 2}:0] seen);\n{wires}"
        f"{plan.spec.name} chip({pins}, .mutant(mutant));\n"
        "assign seen = {i_ready, o_valid, idle, o_valid ? o_payload : 1'b0};\nendmodule\n"
    )


class Design:
    """An ASCII AIGER file with the input `mutant`. A literal is twice a node, plus 1 to invert."""

    def __init__(self, text: str) -> None:
        header, *lines = text.splitlines()
        rows = ([int(word) for word in line.split()] for line in lines)
        inputs, latches, outputs, self.gates = (
            list(islice(rows, int(count))) for count in header.split()[2:6]
        )
        self.inputs, self.outputs = ([row[0] for row in part] for part in (inputs, outputs))
        self.latches = {row[0]: row[1] for row in latches}
        named = re.findall(r"^i(\d+) mutant\[(\d+)\]$", text, re.MULTILINE)
        self.selector = {self.inputs[int(place)]: int(bit) for place, bit in named}

    def equivalent(self, numbers: Collection[int]) -> set[int]:
        proved: set[int] = set()
        for reach in _REACHES:
            with tempfile.TemporaryDirectory() as folder:
                work, left = Path(folder), [number for number in numbers if number not in proved]
                for number in left:
                    (work / f"{number}.aig").write_bytes(self.miter(number, reach))
                proofs = "".join(_PROVE.format(number=number) for number in left)
                (work / "search.abc").write_text(f"&get -n\n{proofs}&put")
                run_yosys(RUN_ABC, work)
                proved |= {number for number in left if _is_proved(work, number)}
        return proved

    def miter(self, number: int, reach: int) -> bytes:
        """Its output is 1 if that mutant differs from mutant 0 at a port or a shared flip-flop."""
        own: list[int] = []
        while True:
            graph = _Graph(len(self.inputs), len(self.latches) + len(own))
            sources = dict(zip([*self.inputs, *self.latches], graph.sources, strict=False))
            copies = dict(zip(own, graph.sources[len(sources) :], strict=True))
            right = self._copy(graph, sources, 0)
            wrong = self._copy(graph, sources | copies, number)
            shared = {latch: ahead for latch, ahead in self.latches.items() if latch not in copies}
            if not reach:
                break
            own += [latch for latch, ahead in shared.items() if right[ahead] != wrong[ahead]]
            reach -= 1
        same = (graph.same(right[each], wrong[each]) for each in (*self.outputs, *shared.values()))
        differs = reduce(graph.both, same, 1) ^ 1
        aheads = [right[ahead] for ahead in self.latches.values()]
        return graph.as_aiger([*aheads, *(wrong[self.latches[latch]] for latch in own)], differs)

    def _copy(self, graph: "_Graph", sources: dict[int, int], number: int) -> dict[int, int]:
        """The literal in `graph` for each of that mutant."""
        given = {0: 0} | sources | {pin: number >> bit & 1 for pin, bit in self.selector.items()}
        found = {old ^ flip: new ^ flip for old, new in given.items() for flip in (0, 1)}
        for gate, first, second in self.gates:
            found[gate] = graph.both(found[first], found[second])
            found[gate ^ 1] = found[gate] ^ 1
        return found


class _Graph:
    """AND gates, none of them twice, so the two copies share all that the fault does not reach."""

    def __init__(self, inputs: int, latches: int) -> None:
        self.inputs, self.sources = inputs, range(2, 2 * (inputs + latches + 1), 2)
        self.gates: dict[tuple[int, int], int] = {}

    def both(self, first: int, second: int) -> int:
        high, low = max(first, second), min(first, second)
        if low in (0, high ^ 1):
            return 0
        if low in (1, high):
            return high
        return self.gates.setdefault((high, low), self.sources.stop + 2 * len(self.gates))

    def same(self, first: int, second: int) -> int:
        return self.both(self.both(first, second ^ 1) ^ 1, self.both(first ^ 1, second) ^ 1)

    def as_aiger(self, aheads: list[int], output: int) -> bytes:
        """In the binary form, which alone ABC reads."""
        sizes = len(self.sources) + len(self.gates), self.inputs, len(aheads), 1, len(self.gates)
        lines = " ".join(map(str, ("aig", *sizes))), *map(str, aheads), str(output), ""
        steps = (step for (a, b), gate in self.gates.items() for step in (gate - a, a - b))
        return "\n".join(lines).encode() + bytes(part for step in steps for part in _sevens(step))


def _sevens(number: int) -> Iterator[int]:
    while number >= 0x80:
        yield number & 0x7F | 0x80
        number >>= 7
    yield number


def _is_proved(work: Path, number: int) -> bool:
    verdict, rest = (work / f"{number}.txt").read_text(), (work / f"{number}.rest.aig").read_bytes()
    return verdict.startswith("snl_UNSAT") or bool(_CONSTANT_0.match(rest))
