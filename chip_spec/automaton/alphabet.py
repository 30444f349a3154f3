"""An automaton's alphabet: characters, tokens or a count, written out or taken from a sample."""

import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from neurochip.chip_spec.text import MAX_TOKEN_LENGTH, read_pieces

MAX_SYMBOLS = 65_536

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
