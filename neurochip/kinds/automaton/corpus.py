r"""Text and token files as sequences of symbols, read in bounded memory; and logs as sessions.

| Alphabet | Symbols | A sequence is |
|---|---|---|
| A list or a number | Tokens between white space | A line |
| A string without `\n` | Characters | A line |
| A string with `\n` | Characters, line ends included | The whole file |

Files are UTF-8, and a byte-order mark, CRLF and decomposed accents make no difference. Neither a
file nor a line has a size limit. A byte that is not UTF-8 is refused with its line, and so is a
compressed or binary file. A pipe will do for a file, and is copied to the temporary folder where it
must be read twice.

Lines count from 1. An empty line is no sequence, but keeps its number. With `boundaries`, each
sequence is followed by the end mark, shown as `<end>`.

A symbol outside the alphabet stops a command with its line, and nothing is saved. Only `detect`
goes on, and counts it as an anomaly. A monitor whose alphabet has `<other>` reads such a token as
that, which is then one surprising event like any other.

`normalize` keeps a character that is in the alphabet, or else tries its lower case, and then that
without accents. Each run of spaces and other characters becomes one space, or nothing at either end
of a sequence. The whole file is then one sequence, unless there are `boundaries` and no `\n` in the
alphabet. Where lines have `boundaries`, a run with a letter or digit in it leaves its space at an
end too, so `disk ok 500` differs from `disk ok`, and `disk ok.` does not. A text that loses most of
its letters is refused. One that loses most of its visible characters gets a warning, which is all
that `detect` gives in either case.

`detect` gives a verdict on every line that is not blank. Where the whole file is one sequence, the
history runs on from line to line. A line of which `normalize` leaves nothing is anomalous.
"""

import logging
import os
import re
import tempfile
import unicodedata
import weakref
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.alphabet import MAX_SYMBOLS
from neurochip.chip_spec.automaton.log import LogSpec
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading
from neurochip.chip_spec.text import read_pieces
from neurochip.formats import log_templates
from neurochip.formats.logs import Events, looks_raw, read_log
from neurochip.kinds.automaton.symbols import UNSEEN, Codec, Indices, Symbols

log = logging.getLogger(__name__)

_BREAK, _GAP = -2, -3
"""Before assembly: the end of a sequence, and a character that `normalize` makes a space."""
_SPACE = MAX_SYMBOLS + 1
"""Before assembly: a gap that stays even at an end of its sequence. A run of them is one space."""
_KEPT_SYMBOLS = 1 << 21
_PIECE_EVENTS = 1 << 17
_RAW_HINT = (
    "these look like raw log lines, but the spec reads a line as a sequence of tokens; "
    "`neurochip design monitor FILE` writes a spec for them, or set raw = true in [automaton.log]"
)
_TOKEN_OR_LINE_END = re.compile(r"\S+|\n")

Source = PathLike | Iterable[Symbols]
"""A file, or sequences that are already in memory."""


@dataclass(frozen=True)
class Passage:
    """Consecutive symbols, end marks included. A sequence may run on into the next passage."""

    symbols: Indices
    lines: NDArray[np.int64]
    sequences: NDArray[np.int64]
    """Each symbol's sequence, counted from 0."""
    positions: NDArray[np.int64]
    """Each symbol's place in its sequence, counted from 0."""
    unseen: dict[int, str] = field(default_factory=dict)
    """The name of each `UNSEEN` symbol, by its place in `symbols`."""

    def words(self, *, learn: bool) -> Words:
        """The core's input. Nothing after an unseen symbol is reported, so any may stand in."""
        return {
            "symbol": np.maximum(self.symbols, 0),
            "start": self.positions == 0,
            "replay": np.zeros(len(self.symbols), bool),
            "learn": np.full(len(self.symbols), learn),
        }

    def only(self, keep: NDArray[np.bool_]) -> "Passage":
        """The symbols that `keep` marks, of a passage that has no unseen ones."""
        columns = ("symbols", "lines", "sequences", "positions")
        kept: dict[str, Any] = {name: getattr(self, name)[keep] for name in columns}
        return replace(self, **kept)


class _Piece(NamedTuple):
    codes: Indices
    lines: NDArray[np.int64]
    unseen: list[str]


class Corpus:
    """The passages of a source, as often as they are asked for. A short file is read once.

    A symbol outside the alphabet is an error that names its line, and so is a text whose letters
    are mostly outside it, unless `allow_unseen`. A pipe is copied to a temporary file as it is
    read, unless the caller reads it only `once`.

    A log is read as `log` says, by default the spec's. Its raw lines are matched to `templates`, to
    which `mine` lets them add.
    """

    def __init__(
        self,
        automaton: AutomatonSpec,
        source: Source,
        *,
        allow_unseen: bool = False,
        once: bool = False,
        log: LogSpec | None = None,
        templates: Sequence[str] = (),
        mine: bool = False,
    ) -> None:
        self._log, self.templates, self._mine = log or automaton.log, list(templates), mine
        self._events: Events | None = None
        self._codec, self._allow_unseen, self._once = Codec(automaton), allow_unseen, once
        self._kept: list[Passage] | None = None
        self._copy: IO[bytes] | None = None
        self._sizes: list[int] = []  # of the pieces in the copy
        self._characters: Counter[str] | None = Counter()  # counted in the first reading only
        self.blanked: dict[int, str] = {}
        """With `allow_unseen`, by line: the first visible character that became a space."""
        self._pieces: Callable[[], Iterator[_Piece]]
        if isinstance(source, str | os.PathLike):
            self.name = str(source)
            self._pieces = lambda: self._file_pieces(Path(source))
        else:
            self.name, piece = "the sequences", self._listed_piece(source)
            self._pieces = lambda: iter([piece])

    def __iter__(self) -> Iterator[Passage]:
        return self._read() if self._kept is None else iter(self._kept)

    def _read(self) -> Iterator[Passage]:
        kept, count = [], 0
        for passage in _assemble(self._codec, self._pieces()):
            if passage.unseen and not self._allow_unseen:
                place, name = next(iter(passage.unseen.items()))
                line = passage.lines[place]
                if self._events:
                    line = self._events.lines[
                        self._events.kind == self._events.kinds.index(name)
                    ].min()
                raise InputError(f"{self.name}, line {line}: {self._codec.refusal(name)}")
            count += len(passage.symbols)
            if count <= _KEPT_SYMBOLS:
                kept.append(passage)
            yield passage
        self._report_loss()
        if not count and not self._allow_unseen:
            raise InputError(f"{self.name}: no symbols to read")
        if count <= _KEPT_SYMBOLS:
            self._kept = kept

    def _report_loss(self) -> None:
        """Lost letters mean the wrong alphabet. Digits and signs may be dropped on purpose."""
        visible, self._characters = self._characters or Counter(), None
        letters = Counter({c: count for c, count in visible.items() if c.isalpha()})
        loss = self._codec.loss(letters)
        if loss and not self._allow_unseen:
            raise InputError(f"{self.name}: {loss}")
        if loss := loss or self._codec.loss(visible, "characters"):
            log.warning("%s: %s", self.name, loss)

    def _texts(self, path: Path) -> Iterator[str]:
        if self._once or path.is_file():
            yield from read_pieces(path)
            return
        with reading(path):
            if self._copy is not None:
                self._copy.seek(0)
                yield from (self._copy.read(size).decode() for size in self._sizes)
                return
            self._copy = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._copy.close)
            for text in read_pieces(path):
                self._sizes.append(self._copy.write(text.encode()))
                yield text

    def _file_pieces(self, path: Path) -> Iterator[_Piece]:
        codec, line = self._codec, 1
        index = codec.index | {"\n": _BREAK}
        texts: Events | Iterator[str] = self._events or self._texts(path)
        if not (codec.automaton.is_text or isinstance(texts, Events)):
            texts = read_log(self.name, texts, self._log, codec.index)
        if isinstance(texts, Events):
            self._events = texts
            yield from self._log_pieces(texts)
            return
        for text in texts:
            if codec.automaton.is_text:
                line_ends = _code_points(text) == ord("\n")
                yield self._text_piece(text, line + np.cumsum(line_ends) - line_ends)
            else:
                codes, unseen = codec.look_up(_TOKEN_OR_LINE_END.findall(text), index)
                if unseen and line == 1 and looks_raw(text, codec.index):
                    raise InputError(f"{self.name}: {_RAW_HINT}")
                line_ends = codes == _BREAK
                yield _Piece(codes, line + np.cumsum(line_ends) - line_ends, unseen)
            line += text.count("\n")

    def _log_pieces(self, events: Events) -> Iterator[_Piece]:
        """A session bears the number of its first line, and so gets one verdict."""
        kinds, lines = events.kinds, events.lines
        codes = self._template_codes(kinds) if self._log.raw else self._codec.look_up(kinds)[0]
        if events.sessions:
            lines = np.repeat(lines[events.starts], np.diff(events.starts, append=len(lines)))
        for first in range(0, len(lines), _PIECE_EVENTS):
            part = slice(first, first + _PIECE_EVENTS)
            kind = events.kind[part]
            unseen = [kinds[k] for k in kind[codes[kind] == UNSEEN].tolist()]
            breaks = events.starts[(events.starts >= first) & (events.starts < part.stop)] - first
            marked = np.insert(codes[kind], breaks, _BREAK)
            yield _Piece(marked, np.insert(lines[part], breaks, 0), unseen)

    def _template_codes(self, shapes: list[str]) -> Indices:
        codes, room = log_templates.match(self.templates, shapes), self._codec.automaton.symbols
        if self._mine and UNSEEN in codes:
            new = (shape for shape, code in zip(shapes, codes, strict=True) if code == UNSEEN)
            self.templates += log_templates.mine(new, self._log.similarity)
            codes = log_templates.match(self.templates, shapes)
        if len(self.templates) > room:
            raise InputError(
                f"{self.name}: that makes {len(self.templates):,} templates, but the alphabet has "
                f"room for {room:,}; raise it, or lower similarity under [automaton.log]"
            )
        if shapes and not self.templates:
            raise InputError(
                f"{self.name}: raw lines need the --state that learned their templates"
            )
        return np.array(codes, np.int32)

    def locate(self, line: int, position: int | None) -> tuple[str | None, int | None]:
        """For a log: the session of a verdict's `line`, and the line of its event at `position`."""
        if not (events := self._events):
            return None, None
        if not events.sessions:
            return None, position and line
        session = bisect_left(events.starts, line, key=events.lines.item)
        first, end, *_ = *events.starts[session : session + 2], len(events.lines)
        own = events.lines[first:end]
        return events.sessions[session], position and int(own[min(position, len(own)) - 1])

    def _text_piece(self, text: str, lines: NDArray[np.int64]) -> _Piece:
        points, present = _code_points(text), set(text)
        table = np.zeros(points.max(initial=0) + 1, np.int32)
        for character in present:
            table[ord(character)] = _character_code(self._codec, character)
        codes = table[points]
        if self._codec.automaton.normalize and self._characters is not None:
            counts, visible = np.bincount(points), [c for c in present if not c.isspace()]
            self._characters.update({c: int(counts[ord(c)]) for c in sorted(visible)})
            if self._allow_unseen:
                blanked = [ord(c) for c in visible if table[ord(c)] == _GAP]
                places = np.flatnonzero(np.isin(points, blanked))
                for place in places[np.diff(lines[places], prepend=0) > 0].tolist():
                    self.blanked.setdefault(int(lines[place]), text[place])
        return _Piece(codes, lines, [text[place] for place in np.flatnonzero(codes == UNSEEN)])

    def _listed_piece(self, sequences: Iterable[Symbols]) -> _Piece:
        """Sequences in memory, each read as a line of a file is."""
        if hasattr(sequences, "columns"):  # A frame would yield the names of its columns.
            sequences = np.asarray(sequences)
        if not hasattr(sequences, "__iter__"):
            raise InputError(f"give a file or a list of sequences, not {sequences!r:.60}")
        codec, parts, unseen, sizes = self._codec, [np.empty(0, np.int32)], [], []
        for line, symbols in enumerate(sequences, 1):
            if isinstance(symbols, str) and codec.automaton.is_text:
                text = unicodedata.normalize("NFC", re.sub("\r\n?", "\n", symbols))
                codes, _, more = self._text_piece(text, np.full(len(text), line))
            elif (names := codec.spelled(symbols)) is None and not codec.has_numbers:
                codes, more = codec.encode(symbols), []
            else:
                codes, more = codec.look_up(codec.numerals(symbols) if names is None else names)
            parts += [codes, np.array([_BREAK], np.int32)]
            unseen += more
            sizes.append(len(codes) + 1)
        return _Piece(np.concatenate(parts), np.repeat(np.arange(len(sizes)) + 1, sizes), unseen)


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _character_code(codec: Codec, character: str) -> int:
    automaton = codec.automaton
    runs_on = "\n" in codec.index or (automaton.normalize and not automaton.boundaries)
    if character == "\n" and not runs_on:
        return _BREAK
    if not automaton.normalize:
        return codec.index.get(character, UNSEEN)
    if (folded := codec.fold(character)) != " ":
        return codec.index[folded]
    # Where ends matter, "disk ok 500" must not pass for "disk ok".
    return _SPACE if automaton.boundaries and not runs_on and character.isalnum() else _GAP


def _assemble(codec: Codec, pieces: Iterable[_Piece]) -> Iterator[Passage]:
    """Number the sequences, put one space for each gap inside one, and close each with its mark."""
    automaton = codec.automaton
    waiting = np.array([_BREAK], np.int32)  # the separator, if any, after the last symbol so far
    line, sequence, position = 0, -1, 0  # of that symbol
    after_space = False  # whether it was a `_SPACE`
    for piece in pieces:
        codes = np.concatenate([waiting, piece.codes])
        places = np.flatnonzero(codes >= UNSEEN)
        symbols, lines = codes[places], piece.lines[places - len(waiting)]
        tail = codes[places[-1] + 1 :] if len(places) else codes
        waiting = np.unique(tail)[-1:]  # a break outranks a gap
        if not len(places):
            continue
        starts = np.diff(np.cumsum(codes == _BREAK)[places], prepend=0) > 0
        apart = np.diff(places, prepend=-1) > 1
        closes = starts & automaton.boundaries
        closes[0] &= sequence >= 0
        extra = np.flatnonzero(closes | (apart & ~starts))
        filler = np.where(closes[extra], automaton.symbols, _SPACE)
        symbols = np.insert(symbols, extra, filler)
        lines = np.insert(lines, extra, np.concatenate([[line], lines])[extra])
        starts = np.insert(starts, extra, False)
        if automaton.normalize:
            spaces = symbols == _SPACE
            keep = starts | ~(spaces & np.concatenate([[after_space], spaces[:-1]]))
            symbols = np.where(spaces, np.int32(codec.index[" "]), symbols)[keep]
            lines, starts, after_space = lines[keep], starts[keep], bool(spaces[-1])
            if not len(symbols):
                continue

        count = np.arange(len(symbols))
        sequences = sequence + np.cumsum(starts)
        positions = count - np.maximum.accumulate(np.where(starts, count, -1 - position))
        line, sequence, position = lines[-1], sequences[-1], positions[-1]
        unseen = dict(zip(np.flatnonzero(symbols == UNSEEN).tolist(), piece.unseen, strict=True))
        yield Passage(symbols, lines, sequences, positions, unseen)
    if automaton.boundaries and sequence >= 0:
        mark = np.array([automaton.symbols], np.int32)
        yield Passage(mark, np.array([line]), np.array([sequence]), np.array([position + 1]))
