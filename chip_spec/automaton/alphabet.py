"""An automaton's alphabet: characters, tokens or a count, written out or taken from a sample."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import check_decoded, reading

MAX_SYMBOLS = 65_536
MAX_TOKEN_LENGTH = 1_000
_PIECE_LENGTH = 1 << 18

Alphabet = str | tuple[str, ...] | int


def check_alphabet(value: Any) -> Alphabet:
    """The alphabet with its accents composed and its tokens as text."""
    alphabet: Alphabet
    if isinstance(value, str):
        alphabet = unicodedata.normalize("NFC", value)
        if "\r" in alphabet:
            raise ValueError('cannot hold "\\r", as every line end is read as "\\n"')
    elif isinstance(value, list | tuple):
        alphabet = tuple(map(_token, value[: MAX_SYMBOLS + 1]))
    elif type(value) is int:
        alphabet = value
    else:
        raise ValueError(
            "must be characters in quotes, a list of tokens, a number, "
            '{ characters = "FILE" } or { tokens = "FILE" }'
        )
    if not 1 <= (alphabet if isinstance(alphabet, int) else len(alphabet)) <= MAX_SYMBOLS:
        raise ValueError(f"must have from 1 to {MAX_SYMBOLS:,} symbols")
    if not isinstance(alphabet, int):
        [(symbol, count)] = Counter(alphabet).most_common(1)
        if count > 1:
            raise ValueError(f"has {symbol!r} {count} times; each symbol must stand once")
    return alphabet


def _token(token: Any) -> str:
    text = unicodedata.normalize("NFC", str(token))
    if type(token) not in (str, int) or text.split() != [text] or len(text) > MAX_TOKEN_LENGTH:
        raise ValueError(
            f"has {token!r:.60}; a token is a whole number, or text of 1 to "
            f"{MAX_TOKEN_LENGTH:,} characters without white space"
        )
    return text


def sample_alphabet(path: Path, *, tokens: bool) -> list[str]:
    """The distinct tokens or characters of a file, sorted, with numbers in numerical order."""
    found: set[str] = set()
    for piece in read_pieces(path):
        found.update(piece.split() if tokens else piece)
        if len(found) > MAX_SYMBOLS:
            break
    return sorted(found, key=lambda symbol: (len(symbol), symbol))


def read_pieces(path: Path) -> Iterator[str]:
    """A text file in pieces of bounded size, however long its lines, with accents composed.

    No cut falls inside a token of allowed length, or between a letter and its accents.
    """
    with reading(path), path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        rest, line = "", 1
        while fresh := file.read(_PIECE_LENGTH):
            _check_text(path, fresh, line)
            line += fresh.count("\n")
            text = rest + fresh
            cut = _last_cut(text)
            yield unicodedata.normalize("NFC", text[:cut])
            rest = text[cut:]
        yield unicodedata.normalize("NFC", rest)


def _check_text(path: Path, text: str, line: int) -> None:
    """Refuse a piece, which begins in `line`, that is not UTF-8 text. Zeros mark a binary file."""
    try:
        check_decoded(path, text, line)
        if line > 1 or "\0" not in text[:16]:
            return
    except InputError:
        if line > 1 or "\0" not in text:
            raise
    raise InputError(
        f"{path}: unsupported format: it is not UTF-8 text, which is all that the automaton "
        "reads; unpack it, or save it as UTF-8 text"
    )


def _last_cut(text: str) -> int:
    places = range(len(text) - 1, max(len(text) - 4 * MAX_TOKEN_LENGTH, 0), -1)
    for place in places:
        if text[place].isspace():
            return place
    if not places.stop:  # All of it may be the start of one token.
        return 0
    return next((place for place in places if text[place].isalnum()), places.stop)
