"""Text to pulses: a character a tick, on the input that has it for a name.

Either case matches, unless both cases are inputs. Any other letter or digit is a silent tick. A run
of other characters, such as spaces, punctuation and line ends, is one tick. If an input is named
`space`, it pulses in that tick, and also before and after the whole text.

A text is refused if none of its letters and digits is an input, or if most of them are in a script
that no input belongs to.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.network.inputs import InputSpec
from neurochip.chip_spec.text import read_pieces
from neurochip.formats.columns import Names
from neurochip.formats.film import Chunk

SPACE = "space"
"""The name of the input, if there is one, that pulses between words and at both ends."""

_SILENT, _GAP = -1, -2


def letter_chunks(path: PathLike, spec: InputSpec) -> Iterator[Chunk]:
    """Other letters and digits are silent ticks. A run of anything else is one tick of `space`."""
    inputs = Names(spec.inputs)
    space = inputs.get(SPACE, _SILENT)

    def code(character: str) -> int:
        index = inputs.find(character)
        return (_SILENT if character.isalnum() else _GAP) if index is None else index

    start, after_gap = 0, space == _SILENT  # Only a `space` input makes a tick before the text.
    seen: Counter[str] = Counter()
    for text in _between_spaces(read_pieces(path)):
        points, which = np.unique(
            np.frombuffer(text.encode("utf-32-le"), "<u4"), return_inverse=True
        )
        seen.update(dict(zip(map(chr, points), np.bincount(which).tolist(), strict=True)))
        codes = np.array([code(chr(point)) for point in points], np.int64)[which]
        gaps = np.r_[after_gap, codes == _GAP]
        codes, after_gap = codes[~(gaps[1:] & gaps[:-1])], gaps[-1]
        codes[codes == _GAP] = space
        ticks = np.flatnonzero(codes >= 0)
        yield start + ticks, codes[ticks], start + len(codes)
        start += len(codes)
    _check_alphabet(path, seen, inputs)


def _check_alphabet(path: PathLike, seen: Counter[str], inputs: Names) -> None:
    """A network may watch for a few letters of a script, but it is deaf to any other script."""
    scripts = {_script(name) for name in inputs if len(name) == 1}
    unknown = [c for c, _ in seen.most_common() if c.isalnum() and inputs.find(c) is None]
    heard = sum(n for c, n in seen.items() if inputs.find(c) is not None)
    outside = [c for c in unknown if not heard or _script(c) not in scripts]
    share = sum(seen[c] for c in outside) / max(1, heard + sum(seen[c] for c in unknown))
    if share > 0.5:
        raise InputError(
            f"{path}: {share:.0%} of the text is outside the alphabet of the spec's inputs, "
            f"most often {', '.join(outside[:5])}"
        )


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def _between_spaces(blocks: Iterator[str]) -> Iterator[str]:
    yield " "
    yield from blocks
    yield " "
