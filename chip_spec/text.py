"""Reading running text of any size."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, check_decoded, reading

MAX_TOKEN_LENGTH = 1_000
_PIECE_LENGTH = 1 << 18


def read_pieces(path: PathLike) -> Iterator[str]:
    """A text file in pieces of bounded size, however long its lines, with accents composed.

    No cut falls inside a token of allowed length, or between a letter and its accents.
    """
    with reading(path), Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        rest, line = "", 1
        while fresh := file.read(_PIECE_LENGTH):
            _check_text(path, fresh, line)
            line += fresh.count("\n")
            text = rest + fresh
            cut = _last_cut(text)
            yield unicodedata.normalize("NFC", text[:cut])
            rest = text[cut:]
        yield unicodedata.normalize("NFC", rest)


def _check_text(path: PathLike, text: str, line: int) -> None:
    """Refuse a piece, which begins in `line`, that is not UTF-8 text. Zeros mark a binary file."""
    try:
        check_decoded(path, text, line)
        if line > 1 or "\0" not in text[:16]:
            return
    except InputError:
        if line > 1 or "\0" not in text:
            raise
    raise InputError(
        f"{path}: unsupported format: it is not UTF-8 text; unpack it, or save it as UTF-8 text"
    )


def _last_cut(text: str) -> int:
    places = range(len(text) - 1, max(len(text) - 4 * MAX_TOKEN_LENGTH, 0), -1)
    for place in places:
        if text[place].isspace():
            return place
    if not places.stop:  # All of it may be the start of one token.
        return 0
    return next((place for place in places if text[place].isalnum()), places.stop)
