"""What passes between the classifier's blocks."""

from amaranth import signed
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.chip_spec.words import levels


def steps(plan: ClassifierPlan) -> wiring.Signature:
    """A step of a walk over the rows of class `which`. At most one of the five flags is high.

    `row` is class 0's row for this `slice` of this `part`. `last` marks the walk's last step.
    """
    flags = "scoring", "raising", "lowering", "clearing", "erasing", "last"
    return wiring.Signature(
        {
            "which": Out(plan.class_bits),
            "part": Out(max(1, levels(plan.parts))),
            "slice": Out(max(1, levels(plan.slices))),
            "row": Out(levels(plan.ram("weights").depth)),
            **dict.fromkeys(flags, Out(1)),
        }
    )


def standings(plan: ClassifierPlan) -> wiring.Signature:
    """The two highest of the taught classes. `valid` pulses once for each example.

    `named` and `contested` say that there is a `winner` and a `second`. `lead` is the difference
    of their scores, with 0 for a second that is missing.
    """
    return wiring.Signature(
        {
            "winner": Out(plan.class_bits),
            "second": Out(plan.class_bits),
            "lead": Out(signed(plan.score_bits + 1)),
            **dict.fromkeys(("valid", "named", "contested"), Out(1)),
        }
    )


def verdicts(plan: ClassifierPlan) -> wiring.Signature:
    """What to do with an example: if `correct`, raise `label`, and if `contested` lower `rival`.

    `valid` pulses with the example's result. `contested` and `rival` hold until the next.
    """
    return wiring.Signature(
        {
            "label": Out(plan.class_bits),
            "rival": Out(plan.class_bits),
            **dict.fromkeys(("valid", "correct", "contested"), Out(1)),
        }
    )
