"""The words of a chip whose automaton follows a network: from recordings, and from symbols.

A *recording* is any file that the first stage reads. It is one sequence, and a folder is a sequence
for each of its files. The chip is reset before each, and runs on in silence until the network has
settled. With `boundaries`, the end mark follows.

If the network has anything to learn, `learn` first plays it the recordings `--passes` times, and
the automaton then learns what the trained network hears. Outputs that are still untrained are named
in a warning. For `detect`, a recording in which nothing is heard is anomalous. The cue of `recall`
is the outputs' names, or a recording. Symbols that are given as such go straight to the automaton.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.layering import settling_ticks
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec
from neurochip.formats.folders import plain_files
from neurochip.formats.reading import read_film
from neurochip.kinds.network.playback import running_time
from neurochip.sim.stimulus import Control, Script

_BATCH = 1 << 14


def recordings_in(path: Path) -> list[Path]:
    """A file itself, or those in a folder, by name."""
    if not path.is_dir():
        return [path]
    if not (files := plain_files(path)):
        raise InputError(f"{path}: the folder has no files")
    return files


def direct_words(spec: Spec, words: Words) -> Words:
    """A plain automaton's words, over silence. An encoder that skips ticks on every `end`."""
    count = len(words["learn"])
    return _silence(spec, count) | words | {"direct": np.ones(count, bool)}


def recorded_words(spec: Spec, source: Any, *, learn: bool) -> Iterator[Words]:
    """One sequence: the recording, silence until the network has settled, and the end mark."""
    automaton = spec.table(AutomatonSpec)
    opening = True
    for block in _inputs(spec, source):
        for first in range(0, len(next(iter(block.values()))), _BATCH):
            words = {name: field[first : first + _BATCH] for name, field in block.items()}
            count = len(next(iter(words.values())))
            flags = {k: np.zeros(count, np.uint8) for k in ("symbol", "direct", "start", "replay")}
            flags["start"][0], opening = opening, False
            yield words | flags | {"learn": np.full(count, learn)}
    if automaton.boundaries:
        mark = {"symbol": automaton.symbols, "start": 0, "replay": 0, "learn": learn}
        yield direct_words(spec, {name: np.array([value]) for name, value in mark.items()})


def play_file(path: Path, spec: Spec, ticks: int | None) -> Script:
    """Predict each symbol of a recording and then learn it, for at most `ticks` words."""
    sent = heard = alarms = 0
    for words in recorded_words(spec, path, learn=True):
        left = None if ticks is None else ticks - sent
        results = yield {name: field[:left] for name, field in words.items()}
        sent += len(results["heard"])
        heard += int(np.count_nonzero(results["heard"]))
        alarms += int(np.count_nonzero(results["alarm"]))
        if sent == ticks:
            break
    yield Control.STATE
    return {"symbols heard": heard, "alarms": alarms}


def name_of(source: Any) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "the recording"


def _inputs(spec: Spec, source: Any) -> Iterator[Words]:
    network = spec.table(NetworkSpec)
    if spec.encoder:
        yield from spec.encoder.kind.load("chip").read(spec.encoder, source)
        yield _silence(spec, network.gives().depth or settling_ticks(network))
    else:
        film = read_film(source, network)
        for _, pulses in film.blocks(running_time(film, network), len(network.sources)):
            yield {"pulses": pulses}


def _silence(spec: Spec, count: int) -> Words:
    if not spec.encoder:
        return {"pulses": np.zeros((count, len(spec.table(NetworkSpec).inputs)), np.uint8)}
    stage = spec.stages[0]
    word = stage.kind.load("plan")(stage, {}).word
    return {
        name: np.full((count, field.count) if field.count else count, name == "end", np.int16)
        for name, field in word.items()
    }
