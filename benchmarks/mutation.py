"""How many faults in a core's netlist the default co-simulation catches.

The exported Verilog is mapped to 4-input LUTs, flip-flops and RAMs, and Yosys's `mutate` breaks
one pin at a time. All mutants share one compiled simulation, behind a selector. A survivor counts
as equivalent only if ABC proves that no legal input ever shows it at the ports.
"""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, main
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.cores import core_of
from neurochip.rtl.ports import ports_of
from neurochip.sim.bench import Bench, BenchRun
from neurochip.sim.cxxrtl import CxxrtlDevice
from neurochip.sim.device import state_names
from neurochip.sim.stimulus import default_stimulus
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.tools import run_yosys
from neurochip.toolchain.verilog import to_verilog

MUTANTS, LONG_TICKS = 200, 20_000
SPECS = Path(__file__).with_name("mutation_specs")
_PROOF_SECONDS = 10

# CXXRTL cannot run a broken clock pin, and these pins of a read port are placeholders. At Q,
# `mutate` drops the flip-flop's initial value, which would break every mutant; that net is still
# broken at the pins that it feeds.
_LEFT_WHOLE = re.compile(r"-port (\w*CLK|RD_[AS]RST|RD_EN|Q) ")

_MAP = """
read_verilog top.v
hierarchy -auto-top
setattr -set keep 1 w:state_*
proc
flatten -noscopeinfo
opt -purge
wreduce
memory_collect
alumacc
techmap t:$*dff* t:$mem_v2 %u %n
opt -purge -fast
abc9 -lut 4
opt_clean -purge
rename -enumerate -pattern node%
write_rtlil netlist.il
mutate -list {count} -seed {seed} -o mutations.ys
"""
_PROVE = """
read_rtlil netlist.il
copy {name} right
{mutation}
rename {name} wrong
read_verilog miter.v
hierarchy -top miter
proc
flatten
attrmap -remove keep
memory_map
techmap
opt -fast
dffunmap
setundef -zero -undriven -init
aigmap
opt_clean -purge
write_aiger -zinit miter.aig
design -reset
read_verilog gate.v
techmap
abc -script prove.abc
"""


def specs() -> dict[str, neurochip.Spec]:
    found = {path.stem: neurochip.load(path) for path in sorted(SPECS.glob("*.toml"))}
    network = found["parallel"].network
    assert network
    folded = network.replace(architecture="folded", capacity={"neurons": 11})
    return found | {"folded": found["parallel"].replace(name="folded", network=folded)}


def figures(data: Path | None) -> Iterator[Figure]:
    for spec in specs().values():
        yield from mutate(spec)


def mutate(spec: neurochip.Spec, seed: int = 1) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        mutations, verilog = _mutants(spec, seed, work)
        if _caught(spec, verilog, 0):
            raise neurochip.CheckFailed(f"{spec.name} fails with no mutation")
        survivors = [
            m for number, m in enumerate(mutations, 1) if not _caught(spec, verilog, number)
        ]
        control = next(m for m in mutations if m not in survivors)
        if _equivalent(ChipPlan(spec), control, work):
            raise neurochip.CheckFailed(f"the prover calls a caught mutant equivalent: {control}")
        escaped = [m for m in survivors if not _equivalent(ChipPlan(spec), m, work)]
        late = [m for m in escaped if _caught(spec, verilog, mutations.index(m) + 1, LONG_TICKS)]
    for mutation in escaped:
        print(f"escaped: {mutation}", file=sys.stderr)
    caught = len(mutations) - len(survivors)
    yield Figure(f"{spec.name}: mutants", len(mutations), at_least=MUTANTS)
    yield Figure(f"{spec.name}: proved equivalent", len(survivors) - len(escaped))
    yield Figure(f"{spec.name}: caught", 100 * caught / (caught + len(escaped)), "%", at_least=95)
    share = 100 * (caught + len(late)) / (caught + len(escaped))
    yield Figure(f"{spec.name}: caught with --ticks {LONG_TICKS}", share, "%")


def _mutants(spec: neurochip.Spec, seed: int, work: Path) -> tuple[list[str], Verilog]:
    """The mutations, and a netlist in which the input `mutant` switches one of them on."""
    (work / "top.v").write_text(to_verilog(core_of(spec), spec.name), encoding="utf-8")
    run_yosys(_MAP.format(count=2 * MUTANTS, seed=seed), work)
    listed = (work / "mutations.ys").read_text().splitlines()
    mutations = [re.sub(r" -src \S+", "", m) for m in listed if not _LEFT_WHOLE.search(m)]
    mutations = mutations[:MUTANTS]
    applied = "\n".join(f"{m} -ctrl mutant 8 {number}" for number, m in enumerate(mutations, 1))
    run_yosys(f"read_rtlil netlist.il\n{applied}\nwrite_verilog -noattr mutants.v", work)
    return mutations, Verilog(spec.name, (work / "mutants.v").read_text())


def _caught(spec: neurochip.Spec, verilog: Verilog, number: int, ticks: int | None = None) -> bool:
    device = CxxrtlDevice(ChipPlan(spec), verilog)
    device.set_input("mutant", number)
    job = BenchRun(
        spec,
        None,
        default_stimulus,
        ticks,
        spec.seed,
        "cxxrtl",
        None,
        state_names(verilog, [stage.name for stage in spec.stages]),
    )
    return Bench(job, device).run(lambda ticks: None).mismatches > 0


def _equivalent(plan: ChipPlan, mutation: str, work: Path) -> bool:
    (work / "miter.v").write_text(_miter(plan))
    # Yosys starts ABC only to map some logic, so it is given a gate, and a script that proves.
    (work / "gate.v").write_text("module gate(input a, b, output y); assign y = a & b; endmodule")
    (work / "prove.abc").write_text(
        f"&get -n; read_aiger miter.aig; strash; scorr; dprove -T {_PROOF_SECONDS}; "
        "write_status status.txt; &put"
    )
    (work / "status.txt").write_text("")
    script = _PROVE.format(name=plan.spec.name, mutation=mutation)
    with suppress(neurochip.ToolError):  # If ABC gives up, nothing has been shown.
        run_yosys(script, work, seconds=4 * _PROOF_SECONDS)
    return (work / "status.txt").read_text().startswith("snl_UNSAT")


def _miter(plan: ChipPlan) -> str:
    """Both netlists on the same inputs, with `forget` and new wiring only while idle."""
    ports = ports_of(plan)
    lines = [f"input [{p.width - 1}:0] {p.name};" for p in ports if p.is_input]
    at_rest = "right_idle & ~i_valid"
    legal = {"forget": f"forget & {at_rest}", "config_write": f"config_write & {at_rest}"}
    for side in "right", "wrong":
        lines += [f"wire [{p.width - 1}:0] {side}_{p.name};" for p in ports if not p.is_input]
        pins = (
            f".{p.name}({legal.get(p.name, p.name) if p.is_input else f'{side}_{p.name}'})"
            for p in ports
        )
        lines.append(f"{side} {side}({', '.join(pins)});")
    differs = [f"right_{name} != wrong_{name}" for name in ("i_ready", "o_valid", "idle")]
    differs.append("right_o_valid && right_o_payload != wrong_o_payload")
    inputs = ", ".join(p.name for p in ports if p.is_input)
    body = "\n".join([*lines, "output differs;", f"assign differs = {' || '.join(differs)};"])
    return f"module miter({inputs}, differs);\n{body}\nendmodule\n"


if __name__ == "__main__":
    main(figures)
