"""Lessons, calibrations and verdicts in words."""

import logging

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.plural import count
from neurochip.kinds.automaton.detection import Calibration, Verdict
from neurochip.kinds.automaton.training import Lesson

log = logging.getLogger(__name__)


def describe_lesson(automaton: AutomatonSpec, lesson: Lesson, threshold: float) -> str:
    """What was learned. A memory that cannot replay it is warned of instead."""
    lines = [
        f"Learned {lesson.symbols:,} symbols in {count(lesson.sequences, 'sequence')}, in "
        f"{count(lesson.passes, 'pass', 'es')}. The memory is {lesson.fullness.overall:.1%} full."
    ]
    if lesson.calibration:
        lines.append(describe_calibration(lesson.calibration))
    elif automaton.false_alarms:
        lines.append(f"Too few sequences to set the threshold from; it stays at {threshold:g}.")
    elif lesson.replay.errors:
        log.warning(_replay_warning(lesson, automaton.rule))
    else:
        lines.append(f"It replays exactly from the first {count(automaton.reach, 'symbol')}.")
    return "\n".join(lines)


def _replay_warning(lesson: Lesson, rule: str) -> str:
    replay, fullest = lesson.replay, lesson.fullness.fullest_symbol
    return (
        f"The memory is too full to replay this, or its taps are too short to tell the contexts "
        f"apart: {replay.errors:,} of {replay.checked:,} symbols can come out wrong, the first in "
        f"line {replay.first_error_line}. The commonest symbol has {fullest:.0%} of its weights "
        f"set. {'More --passes may help, and ' if rule == 'error' else ''}"
        "`neurochip size SPEC --data FILE` finds a spec that replays it."
    )


def describe_verdict(verdict: Verdict) -> str:
    subject, place = f"line {verdict.line}", ""
    if verdict.heard is not None:
        subject = f"{verdict.session!r:.200}"
        if verdict.tick is not None:
            seconds = verdict.seconds
            place = f" (tick {verdict.tick:,})" if seconds is None else f" ({seconds:.2f} s)"
    elif verdict.session is not None:
        subject = f"session {verdict.session!r:.80} from {subject}"
        place = f" (line {verdict.event_line})"
    plain = verdict.score == verdict.surprise
    figure = f"surprise {verdict.surprise}" if plain else f"score {verdict.score:.4g}"
    if not verdict.anomalous:
        return f"{subject}: normal ({figure})"
    expected = "in an unfamiliar context"
    if verdict.expected is not None:
        expected = f"expected {verdict.expected!r}"
    cause = "not in the alphabet" if verdict.unseen else figure
    return (
        f"{subject}: ANOMALOUS at symbol {verdict.position}{place}: "
        f"found {verdict.found!r:.120}, {expected} ({cause})"
    )


def describe_calibration(calibration: Calibration) -> str:
    share = calibration.false_alarms / calibration.sequences
    return (
        f"Threshold {calibration.threshold:.10g} flags {calibration.false_alarms:,} of "
        f"{calibration.sequences:,} held-out normal {calibration.unit} ({share:.2%})."
    ) + calibration.extrapolated * (
        f" They are too few to show a rate of {calibration.rate:g}, so it is extrapolated."
    )
