"""What passes between the automaton's blocks, as its source sees it. The plan has the clocks."""

from amaranth.lib.wiring import Out, Signature

from neurochip.chip_spec.automaton.plan import AutomatonPlan


def shift(plan: AutomatonPlan) -> Signature:
    """A clock before clock 0: `take` a word, or `age` a row. `replayed` comes with a result."""
    widths = {"symbol": plan.automaton.symbol_bits, "ageing_row": max(plan.row_bits)}
    return _outputs("take", "start", "age", "replayed", **widths)


def step(plan: AutomatonPlan) -> Signature:
    """Clock 0: which pass is on, at which slice, and for what word."""
    return _outputs(
        *("scoring", "correcting", "ageing", "erasing", "last_slice", "replay", "learn"),
        slice=max((plan.slices - 1).bit_length(), 1),
        erase_address=max((plan.erasing_cycles - 1).bit_length(), 1),
        symbol=plan.automaton.symbol_bits,
    )


def rows(plan: AutomatonPlan) -> Signature:
    """From clock 0: each tap's row, and a bit for whether it has one."""
    return Signature({"row": Out(max(plan.row_bits)).array(plan.taps), "active": Out(plan.taps)})


def coming(plan: AutomatonPlan) -> Signature:
    """Each tap's `row` for the next word, and its `opening` row if that word starts a sequence."""
    each = Out(max(plan.row_bits)).array(plan.taps)
    return Signature({"row": each, "opening": each})


def backlog() -> Signature:
    """Whether a correction is `pending`, and whether the next word may need its row."""
    return _outputs("pending", "clash")


def orders(plan: AutomatonPlan) -> Signature:
    """All that the weights are told: a pass and its rows, and later the error rule's verdict."""
    parts = {"step": step(plan), "rows": rows(plan), "rival": leader(plan), "correct": 1}
    return Signature({name: Out(part) for name, part in parts.items()})


def read(plan: AutomatonPlan) -> Signature:
    """Clock 2: a slice of each tap's row, or zeros if the tap is not `active`. `own` marks the
    input symbol's lane, if it is in that slice."""
    found = Out(plan.lanes * plan.automaton.weight_bits).array(plan.taps)
    return Signature({"found": found, "active": Out(plan.taps), "own": Out(plan.lanes)})


def leader(plan: AutomatonPlan) -> Signature:
    """The winner of the knockout, which is not `present` if nobody played."""
    return _outputs("present", symbol=plan.automaton.symbol_bits, score=plan.score_bits)


def _outputs(*flags: str, **widths: int) -> Signature:
    return Signature({name: Out(bits) for name, bits in (dict.fromkeys(flags, 1) | widths).items()})
