"""How many faults in a stage's netlist the default co-simulation catches.

The stage's exported Verilog is mapped to 4-input LUTs, flip-flops and RAMs, and Yosys's `mutate`
breaks one pin at a time. All mutants share one compiled simulation, behind a selector. A survivor
counts as equivalent only if ABC proves that no legal input ever shows it at the chip's ports.

`--seed` gives another draw of mutants. Improve the stimulus on one, and score it on a new one.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import neurochip
from benchmarks.equivalence import equivalent, switched
from benchmarks.harness import Figure
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.cores import core_of
from neurochip.sim.bench import Bench
from neurochip.sim.cosim import prepare
from neurochip.sim.cxxrtl import CxxrtlDevice
from neurochip.sim.report import Mismatch
from neurochip.toolchain.cache import cached
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.tools import run_yosys
from neurochip.toolchain.verilog import to_verilog

MUTANTS, SEED = 200, 4001
_LATER_SEEDS = {"layer": 4002, "links": 4002}
"""These chips were changed with the mutants of `SEED` in view."""
SPECS = Path(__file__).with_name("mutation_specs")

# CXXRTL cannot run a broken clock pin, and these pins of a read port are placeholders. At Q,
# `mutate` drops the flip-flop's initial value, which would break every mutant; that net is still
# broken at the pins that it feeds.
_LEFT_WHOLE = re.compile(r"-port (\w*CLK|RD_[AS]RST|RD_EN|Q) ")

# The other stages stay as they were exported, which is much quicker to simulate. A store's
# register stays one cell, as CXXRTL would give each part of it another name.
_MAP = """
read_verilog top.v
hierarchy -top {name}
setattr -set keep 1 w:state_*
proc
select -set victim {name}/{instance} %M
setattr -mod -set keep_hierarchy 1 @victim
flatten -noscopeinfo
select A:keep_hierarchy
opt -purge -noff
opt_dff % w:state_* w:*.state_* %u %ci:+[Q] %d
opt -purge -noff
wreduce
memory_collect
alumacc
techmap % t:$*dff* t:$mem_v2 %u %d
opt -purge -fast -noff
abc9 -lut 4
opt_clean -purge
rename -enumerate -pattern node%
mutate -list {count} -seed {seed} -o mutations.ys
setattr -mod -unset keep_hierarchy
select -clear
opt_clean -purge
memory_collect
write_rtlil netlist.il
"""


def cores() -> dict[str, tuple[neurochip.Spec, str]]:
    """For each kind a small chip with most of its features, and the instance in it to mutate."""
    specs = {path.stem: neurochip.load(path) for path in sorted(SPECS.glob("*.toml"))}
    network = specs["parallel"].network.replace(architecture="folded", capacity={"neurons": 11})
    specs["folded"] = specs["parallel"].replace(name="folded", network=network)
    calmest = {"score": "mean+calmest", "window": 4, "threshold": 3.5}
    specs["mean alarm"] = specs["alarm"].replace(alarm=calmest)
    found = {kind: (spec, spec.kind.name) for kind, spec in specs.items()}
    return found | {"layer": (specs["layer"], "network"), "links": (specs["links"], "*_link")}


class Mutants:
    """A draw of mutations, and a netlist in which the input `mutant` switches one of them on."""

    def __init__(self, spec: neurochip.Spec, instance: str, seed: int, count: int = MUTANTS):
        self.spec, self.plan = spec, ChipPlan(spec)
        source = to_verilog(core_of(spec), spec.name)
        script = _MAP.format(name=spec.name, instance=instance, count=2 * count, seed=seed)

        def build(work: Path) -> None:
            (work / "top.v").write_text(source, encoding="utf-8")
            run_yosys(script, work)
            listed = (work / "mutations.ys").read_text().splitlines()
            drawn = [re.sub(r" -src \S+", "", m) for m in listed if not _LEFT_WHOLE.search(m)]
            (work / "mutations.ys").write_text("\n".join(drawn := drawn[:count]))
            applied = (switched(mutation, number) for number, mutation in enumerate(drawn, 1))
            ending = "flatten -noscopeinfo", "opt_clean -purge", "write_verilog -noattr mutants.v"
            run_yosys("\n".join(["read_rtlil netlist.il", *applied, *ending]), work)

        self.folder = cached("mutants", (source, script, _LEFT_WHOLE), build)
        self.mutations = dict(enumerate((self.folder / "mutations.ys").read_text().split("\n"), 1))
        verilog = Verilog(spec.name, (self.folder / "mutants.v").read_text())
        self.job, self.verilog = prepare(spec, "cxxrtl", verilog=verilog)

    def mismatch(self, number: int) -> Mismatch | None:
        """What `cosim` with no options finds in that mutant. Number 0 has no fault."""
        device = CxxrtlDevice(self.plan, self.verilog)
        device.set_input("mutant", number)
        return Bench(self.job, device).run(lambda ticks: None).first_mismatch

    def equivalent(self, numbers: Sequence[int]) -> set[int]:
        netlist = (self.folder / "netlist.il").read_text()
        return equivalent(self.plan, netlist, {n: self.mutations[n] for n in numbers})


def score(kind: str, mutants: Mutants) -> Figure:
    if fault := mutants.mismatch(0):
        raise neurochip.CheckFailed(f"{kind} fails with no mutation: {fault}")
    found = {number: mutants.mismatch(number) for number in mutants.mutations}
    survivors = [number for number, mismatch in found.items() if not mismatch]
    # The prover must refute one that showed early at the ports, after all its other proofs.
    _, control = min((m.tick, n) for n, m in found.items() if m and "the state" not in m.signal)
    harmless = mutants.equivalent([*survivors, control])
    if control in harmless:
        raise neurochip.CheckFailed(f"the prover calls a caught mutant of {kind} equivalent")
    escaped = [number for number in survivors if number not in harmless]
    for number in escaped:
        print(f"escaped: {mutants.mutations[number]}", file=sys.stderr)
    caught = len(found) - len(survivors)
    counts = f"{caught} caught, {len(escaped)} escaped, {len(survivors) - len(escaped)} equivalent"
    return Figure(f"{kind} ({counts})", 100 * caught / (caught + len(escaped)), "%", at_least=97)


def figures(data: Path | None, seed: int = 0, only: Sequence[str] = ()) -> Iterator[Figure]:
    for kind, (spec, instance) in cores().items():
        if kind in only or not only:
            yield score(kind, Mutants(spec, instance, seed or _LATER_SEEDS.get(kind, SEED)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=list(cores()), default=())
    for figure in figures(None, **vars(parser.parse_args())):
        print(figure, flush=True)
