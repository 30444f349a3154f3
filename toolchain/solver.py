"""Whether an output of a design can ever be 1, by induction and bounded search in Yosys's ABC."""

import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from neurochip.chip_spec.errors import ToolError
from neurochip.toolchain.tools import run_yosys

_PREPARE = """
read_rtlil design.il
hierarchy -top proof
proc
setattr -unset init a:starts_anywhere
flatten
memory_map
{cuts}
opt_clean
attrmap -remove keep
delete -output o:* w:{goal} %d
opt -purge -keepdc
wreduce
opt_clean -purge
write_rtlil prepared.il
techmap
dffunmap
opt_clean -purge
setundef -anyseq -undriven
opt_expr -keepdc
opt_clean -purge
aigmap
write_aiger -zinit goal.aig
"""
# Yosys starts ABC only to map some logic, so it is given a gate, and a script that proves.
RUN_ABC = """
read_verilog <<END
module gate(input a, b, output y); assign y = a & b; endmodule
END
techmap
abc -script search.abc
"""
_TRACE = """
read_rtlil prepared.il
sat -seq {depth} -set-at {depth} {goal} 1 -show-regs -show-ports -dump_vcd trace.vcd
"""
_FIRST_SEARCH = 16


@dataclass(frozen=True)
class Answer:
    """`method` and `depth` are those of a `Verdict`. `trace` is the text of a VCD file."""

    method: str
    depth: int
    trace: str | None = None


class _OutOfTime(Exception):
    pass


def search(
    design: str, goal: str, cut: Sequence[str], depth: int, seconds: float, *, trace: bool = False
) -> Answer:
    """Look for a run of the RTLIL `design` that raises `goal`, or for an induction that none does.

    The signals in `cut` take any value, and registers with the attribute `starts_anywhere` start
    with any. The bound grows up to `depth`, so that a shallow counterexample
    does not wait for a deep induction.
    """
    with tempfile.TemporaryDirectory(prefix="neurochip-") as folder:
        solver, clear = _Solver(Path(folder), seconds), 0
        (solver.work / "design.il").write_text(design, encoding="utf-8")
        try:
            cuts = "\n".join(f"cutpoint w:*.{name}" for name in cut)
            solver.yosys(_PREPARE.format(goal=goal, cuts=cuts))
            for bound in _bounds(depth):
                closes = solver.is_inductive(bound)
                # A search from power-up costs far more than a failed induction.
                if closes or bound == depth or bound >= max(_FIRST_SEARCH, 2 * clear):
                    if raised := solver.first_raised(bound):
                        waveform = solver.waveform(goal, raised) if trace else None
                        return Answer("counterexample", raised, waveform)
                    clear = bound
                if closes:
                    return Answer("induction", bound)
        except _OutOfTime:
            return Answer("timeout", clear)
    return Answer("bounded", clear)


def _bounds(depth: int) -> list[int]:
    """4, 6, 8, 12, 16, 24 and so on, and last `depth`."""
    steps = (first << shift for shift in range(depth.bit_length()) for first in (4, 6))
    return [bound for bound in steps if bound < depth] + [depth]


class _Solver:
    """Runs in one folder and against one deadline. Only a run that came to its end is read."""

    def __init__(self, work: Path, seconds: float) -> None:
        self.work, self._seconds = work, seconds
        self._deadline: float | None = None

    def yosys(self, script: str) -> None:
        left = self._seconds if self._deadline is None else self._deadline - time.monotonic()
        if left <= 0:
            raise _OutOfTime
        # ABC takes the standard output away from Yosys, so the end is marked by a file.
        finished = self.work / "finished"
        finished.unlink(missing_ok=True)
        run_yosys(f"{script}tee -o finished log\n", self.work, seconds=left)
        if not finished.exists():
            raise _OutOfTime
        # Counted from here, as the first run may have had to compile Yosys.
        self._deadline = self._deadline or time.monotonic() + self._seconds

    def _abc(self, command: str) -> list[str]:
        """ABC's status, in words: an outcome, the clocks searched, and any trace's place."""
        status = self.work / "status.txt"
        status.write_text("", encoding="utf-8")
        # A goal that is constant has no flip-flop left, and ABC's searches want one.
        read = "read_aiger goal.aig; addflop; strash"
        script = f"&get -n; {read}; {command}; write_status status.txt; &put"
        (self.work / "search.abc").write_text(script, encoding="utf-8")
        self.yosys(RUN_ABC)
        if not (line := status.read_text(encoding="utf-8").partition("\n")[0]):
            raise ToolError(f"ABC gave no answer to: {command}")
        return line.split()

    def is_inductive(self, clocks: int) -> bool:
        """Whether that many clocks without the goal, from any state, imply one more."""
        return self._abc(f"ind -F {clocks + 1}")[0] == "snl_UNSAT"

    def first_raised(self, clocks: int) -> int | None:
        """The first of these clocks from power-up, counted from 1, in which the goal can be 1."""
        outcome, searched, *rest = self._abc(f"bmc3 -g -F {clocks}")
        if outcome == "snl_SAT":
            return int(rest[-1]) + 1
        if outcome != "snl_UNSAT" and int(searched) + 1 < clocks:
            raise ToolError(f"ABC gave up its search of {clocks} clocks")
        return None

    def waveform(self, goal: str, depth: int) -> str:
        """ABC's own trace has lost the names, so Yosys finds one again."""
        run_yosys(_TRACE.format(goal=goal, depth=depth), self.work)
        return (self.work / "trace.vcd").read_text(encoding="utf-8")
