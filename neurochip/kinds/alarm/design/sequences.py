"""A monitor for sequences of events: several are tried on held-out data, whole and damaged.

The alphabet is that of the data, with `<other>`. Rare tokens join `<other>` where the device is too
small. Seven sets of taps and four windows are tried on folds of up to 400,000 symbols, with made-up
faults: a wrong, extra, lost or swapped event, an early end, a lost run of events, or a burst. The
design that catches most wins.

If none catches a fifth of them, normal data is itself too surprising for one place to stand out.
The design then scores whole sequences, with the taps that best tell shuffled ones.

A log with no sessions gets 8 taps and a verdict on each line, with one alarm for an event.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.alarm.spec import ONE, AlarmSpec
from neurochip.chip_spec.automaton.alphabet import check_alphabet
from neurochip.chip_spec.automaton.plan import MAX_SYMBOLS
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.errors import CheckFailed, InputError
from neurochip.chip_spec.text import read_pieces
from neurochip.formats.logs import survey
from neurochip.formats.progress import progress
from neurochip.formats.sources import InputFile
from neurochip.golden_model.chain import model_of
from neurochip.kinds.alarm import calibration
from neurochip.kinds.alarm.chip import OTHER, AlarmChip
from neurochip.kinds.alarm.design import faults
from neurochip.kinds.alarm.design.draft import Draft
from neurochip.kinds.alarm.held_out import Sequences, held_out_surprises
from neurochip.kinds.automaton.detection import Calibration

log = logging.getLogger(__name__)

FALSE_ALARMS = 0.0025
_MOST_SYMBOLS = 400_000
"""Designs are tried on about this many."""
_WINDOWS = 4, 1, 16, 64
_LOCAL_TAPS = (
    (12, ()),
    (20, ()),
    (3, ()),
    (12, (2, 3, 4)),
    (4, (2, 3)),
    (1, (2,)),
    (1, (2, 3, 5, 8)),
)
"""How many taps of one symbol, and the spans of the hashed ones."""
_WHOLE_TAPS = (0, (6, 10)), (0, (3, 5)), (0, (2, 3)), (1, (2,)), (3, ())
_ONE_STREAM_TAPS = (8, ()), (3, ())
_CLEAR_GAIN = 0.08
"""A later design must do this much better, so that chance does not choose. The earlier ones look
further back, and so see faults of more kinds than are made up here."""
_FEWEST_CAUGHT = 0.2
"""Of the local faults. An early end, which nearly any design catches, is a seventh of them."""
_CALM_WINDOW = 32

_COMMENTS = {
    "automaton": "An event's surprise is how many taps have never seen it after what they hold.",
    "automaton.boundaries": "so that a sequence that starts or ends wrongly is flagged too",
    "alarm.false_alarms": "learn sets the threshold for this share of normal data",
}
_SCORES = {
    "worst": "the most surprising window of a sequence",
    "mean": "no short stretch stands out in this data, so: the mean surprise",
    "mean+calmest": "no short stretch stands out in this data, so all of a sequence counts",
    "rise": "one stream: with jolt = 1, each event's own surprise",
}


def design(
    draft: Draft, path: Path, device: str, *, false_alarms: float | None = None, **reading: Any
) -> Draft:
    """`reading` is a log's `session`, `event` and `pattern`."""
    file, rate = InputFile(path), false_alarms or FALSE_ALARMS
    if file.kind in ("array", "sound"):
        raise InputError(f"{path}: holds no events; for a stream of numbers, give --column")
    draft = draft.with_keys("automaton").with_keys("alarm", score="worst", false_alarms=rate)
    draft = _with_alphabet(draft, file, device, reading)
    normal = _sample(draft, file)
    if "boundaries" not in draft.tables["automaton"]:
        draft = draft.with_keys(
            "alarm", score="rise", jolt=1, pause=_ONE_STREAM_TAPS[0][0], warm_up=0
        )
        found = next(_sized(draft, normal, device, _ONE_STREAM_TAPS), None)
        return _explained(found or _no_room(path, device), "")
    rng = np.random.default_rng(draft.tables.get("seed", 0))
    caught, at_strict_rate, found = _best_local(draft, normal, device, rate, rng)
    if at_strict_rate >= _FEWEST_CAUGHT and found:
        return _explained(found, f"; it caught {caught:.0%} of made-up faults")
    return _explained(_best_whole(draft, normal, device, rng) or _no_room(path, device), "")


def _no_room(path: Path, device: str) -> Draft:
    raise CheckFailed(f"{path}: no monitor for so many kinds of event fits the {device}")


def _with_alphabet(draft: Draft, file: InputFile, device: str, reading: dict[str, Any]) -> Draft:
    """The commonest tokens that leave room for a few taps, and one that stands for all others."""
    if found := survey(file, **reading):
        boundaries = None if found.log.get("stream") else True
        draft = draft.with_keys("automaton", boundaries=boundaries, log=found.log or None)
        if isinstance(found.alphabet, int):
            note = {"automaton.alphabet": "room for this many templates of lines"}
            return draft.with_keys("automaton", alphabet=found.alphabet).explained("", note)
        tokens = _by_frequency(draft, found.alphabet, file)
    else:
        draft = draft.with_keys("automaton", boundaries=True)
        counts = Counter(token for piece in read_pieces(file) for token in piece.split())
        tokens = [token for token, _ in counts.most_common()]
        _refuse_numbers(file, tokens)
    if not (tokens := [token for token in tokens if token != OTHER]):
        raise InputError(f"{file}: no symbols to read")
    room = min(len(tokens), MAX_SYMBOLS - 2)
    while (
        not (listed := _listing(draft, tokens[:room], file))
        .with_keys("automaton", delays=3)
        .fitted(device)
    ):
        room = room * 7 // 8
    if room < len(tokens):
        rare = f"{len(tokens) - room:,} of {len(tokens):,}"
        log.warning("The rarest %s tokens count as %s, so as to fit the %s.", rare, OTHER, device)
    note = {"automaton.alphabet": f"{OTHER} stands for every token that is not listed"}
    return listed.explained("", note)


def _listing(draft: Draft, tokens: list[str], file: InputFile) -> Draft:
    try:
        check_alphabet(tokens)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    tokens = sorted(tokens, key=lambda token: (len(token), token))
    numeric = (t.isascii() and t.isdigit() and len(t) < 18 and t == str(int(t)) for t in tokens)
    listed = list(map(int, tokens)) if all(numeric) else tokens
    return draft.with_keys("automaton", alphabet=[*listed, OTHER])


def _by_frequency(draft: Draft, events: list[str], file: InputFile) -> list[str]:
    spec = draft.with_keys("automaton", alphabet=events, taps=[{"rows": 2}]).spec
    passages = AlarmChip(spec, model_of(spec)).corpus(file)
    counts = sum(np.bincount(p.symbols, minlength=len(events) + 1) for p in passages)
    return [events[place] for place in np.argsort(-np.asarray(counts)[:-1], kind="stable")]


def _refuse_numbers(file: InputFile, tokens: list[str]) -> None:
    fractions = sum("." in t and t.lstrip("-").replace(".", "", 1).isdigit() for t in tokens)
    if fractions > max(len(tokens) / 2, 100):
        raise InputError(f"{file}: these are readings, not events; name them with --column value")


def _sample(draft: Draft, file: InputFile) -> Sequences:
    """Whole sequences, evenly spread over the file, and of very long ones only the start."""
    spec = draft.with_keys("automaton", taps=[{"rows": 2}]).spec
    chip = AlarmChip(spec, model_of(spec))
    every = chip.sequences(chip.corpus(file, mine=True, allow_unseen=True), folds=5)
    count, total = len(every.firsts), len(every.symbols)
    step = min(-(-total // _MOST_SYMBOLS), max(count // 10, 1))
    kept = np.zeros(total, bool)
    longest = max(_MOST_SYMBOLS * step // count, _MOST_SYMBOLS // 20)
    for first, length in zip(every.firsts[::step], every.lengths[::step], strict=True):
        kept[first : first + min(length, longest)] = kept[first + length - 1] = True
    return Sequences.dealt(every.symbols[kept], every.starts[kept], folds=5)


def _sized(
    draft: Draft, normal: Sequences, device: str, shapes: tuple[tuple[int, tuple[int, ...]], ...]
) -> Iterator[Draft]:
    """Each shape that fits, with two rows for each context in the data, or as many as fit."""
    for delays, spans in shapes:
        if not spans:
            found = draft.with_keys("automaton", delays=delays).fitted(device)
        else:
            wanted = [1 << (2 * _contexts(normal, span)).bit_length() for span in spans]
            found, most = None, max(wanted)
            while not found and most >= min(max(wanted), 64):
                taps = [{"delay": k + 1} for k in range(delays)]
                taps += [
                    {"span": s, "rows": min(n, most)} for s, n in zip(spans, wanted, strict=True)
                ]
                found = draft.with_keys("automaton", taps=taps).fitted(device)
                most = most * 7 // 8 // 64 * 64
        if found:
            yield found


def _contexts(normal: Sequences, span: int) -> int:
    """About how many distinct runs of `span` symbols there are."""
    hashes = np.zeros(len(normal.symbols), np.uint64)
    for age in range(span):
        hashes = hashes * np.uint64(1_000_003) + np.roll(normal.symbols, age).astype(np.uint64)
    return len(np.unique(hashes))


def _best_local(
    draft: Draft, normal: Sequences, device: str, rate: float, rng: np.random.Generator
) -> tuple[float, float, Draft | None]:
    """The design that catches the most faults of one place; that share; and the most that any
    catches at no more than the usual rate of false alarms."""
    damaged, best, at_strict_rate = faults.damaged(normal, faults.LOCAL, rng), None, 0.0
    most, caught = -1.0, 0.0
    drafts = list(
        _sized(draft.with_keys("alarm", window=max(_WINDOWS)), normal, device, _LOCAL_TAPS)
    )
    for sized in progress(drafts, "Trying", "designs"):
        stage = sized.spec.stage(AutomatonSpec)
        usual, faulty = held_out_surprises(stage, normal, [normal, damaged])
        for window in _WINDOWS:
            trial = sized.with_keys("alarm", score="worst", window=window)
            alarm = trial.spec.table(AlarmSpec)
            scores = calibration.sequence_scores(alarm, faulty, damaged.starts)
            # A handful of sequences set one threshold, so one rate alone would leave it to chance.
            rates = [min(rate, FALSE_ALARMS), *(min(rate * more, 0.99) for more in (1, 2, 4))]
            strictly, *shares = (
                _caught(scores, calibration.for_sequences(alarm, usual, normal.starts, each))
                for each in rates
            )
            at_strict_rate, merit = max(at_strict_rate, strictly), fmean(shares)
            log.debug("%s, window %d: caught %.3f", _taps_of(trial), window, merit)
            if merit > most + _CLEAR_GAIN:
                most, caught, best = merit, shares[0], trial
    return caught, at_strict_rate, best


def _caught(scores: NDArray[np.int64], found: Calibration) -> float:
    """The share of faults that are flagged, beyond those that would be without the fault."""
    share = np.mean(scores >= found.threshold * ONE) - found.false_alarms / found.sequences
    return 0.0 if found.failure else max(float(share), 0.0)


def _best_whole(
    draft: Draft, normal: Sequences, device: str, rng: np.random.Generator
) -> Draft | None:
    """The design that best ranks sequences in another order above normal ones."""
    damaged, most, best = faults.damaged(normal, faults.THROUGHOUT, rng), -1.0, None
    scorings: list[dict[str, Any]] = [{"score": "mean", "window": None}]
    # A sequence that is hardly longer than the window has no time to calm down.
    if np.percentile(normal.lengths, 5) >= 2 * _CALM_WINDOW:
        scorings.insert(0, {"score": "mean+calmest", "window": _CALM_WINDOW})
    drafts = list(_sized(draft.with_keys("alarm", **scorings[0]), normal, device, _WHOLE_TAPS))
    for sized in progress(drafts, "Trying", "designs"):
        stage = sized.spec.stage(AutomatonSpec)
        usual, faulty = held_out_surprises(stage, normal, [normal, damaged])
        for trial in (sized.with_keys("alarm", **keys) for keys in scorings):
            alarm = trial.spec.table(AlarmSpec)
            area = _ranked_above(
                calibration.sequence_scores(alarm, faulty, damaged.starts),
                calibration.sequence_scores(alarm, usual, normal.starts),
            )
            log.debug("%s, %s: area %.3f", _taps_of(trial), alarm.score, area)
            if area > most + _CLEAR_GAIN:
                most, best = area, trial
    return best


def _ranked_above(faulty: NDArray[np.int64], usual: NDArray[np.int64]) -> float:
    """The area under the ROC curve."""
    usual = np.sort(usual)
    ranks = np.searchsorted(usual, faulty) + np.searchsorted(usual, faulty, "right")
    return float(ranks.mean() / (2 * len(usual)))


def _taps_of(draft: Draft) -> str:
    automaton = draft.spec.table(AutomatonSpec)
    return f"{len(automaton.all_taps)} taps that look back {automaton.reach}"


def _explained(draft: Draft, more: str) -> Draft:
    score, symbols = draft.spec.table(AlarmSpec).score, draft.spec.table(AutomatonSpec).symbols
    summary = f'{symbols:,} symbols, {_taps_of(draft)}, and score = "{score}"{more}'
    return draft.explained(summary, _COMMENTS | {"alarm.score": _SCORES[score]})
