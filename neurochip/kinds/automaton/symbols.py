"""Between what users write and symbol indices."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.errors import InputError

Indices = NDArray[np.int32]
Symbols = str | Sequence[str] | Sequence[int] | NDArray[Any]
"""Text, tokens (in a list, or in one string with spaces), or integers.

Integers are tokens where the alphabet lists numbers, and symbol indices otherwise.
"""

END_NAME = "<end>"
UNSEEN = -1
"""In place of an index: a token or character that is not in the alphabet."""
_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
_FEWEST_LETTERS_TO_JUDGE = 8
"""In one call, which may bring only a small part of a text."""


class Codec:
    """Encodes and decodes the symbols of one automaton."""

    def __init__(self, automaton: AutomatonSpec) -> None:
        self.automaton = automaton
        self.names = (*automaton.symbol_names, END_NAME)
        self.index = {name: place for place, name in enumerate(automaton.symbol_names)}
        self.has_numbers = not automaton.is_text and any(map(_NUMBER.fullmatch, self.index))
        self._lists_numbers = self.has_numbers and isinstance(automaton.alphabet, tuple)

    def encode(self, symbols: Symbols) -> Indices:
        """Symbol indices, or an error that names the first symbol outside the alphabet."""
        if isinstance(symbols, str) and self.automaton.normalize:
            letters = Counter(filter(str.isalpha, unicodedata.normalize("NFC", symbols)))
            if letters.total() >= _FEWEST_LETTERS_TO_JUDGE and (loss := self.loss(letters)):
                raise InputError(loss)
        names = self.spelled(symbols)
        if names is None and not self._lists_numbers:
            return self._checked(symbols)
        codes, unseen = self.look_up(self.numerals(symbols) if names is None else names)
        if unseen:
            raise InputError(f"symbol {np.argmax(codes == UNSEEN) + 1}: {self.refusal(unseen[0])}")
        return codes

    def look_up(
        self, names: Sequence[str], index: dict[str, int] | None = None
    ) -> tuple[Indices, list[str]]:
        """The index of each name or `UNSEEN`, and the names that got `UNSEEN`."""
        find = (index or self.index).get
        codes = np.array([find(name, UNSEEN) for name in names], np.int32)
        return codes, [names[place] for place in np.flatnonzero(codes == UNSEEN).tolist()]

    def spelled(self, symbols: Symbols) -> Sequence[str] | None:
        """The name of each symbol, or `None` if they are given as integers."""
        if isinstance(symbols, str):
            text = unicodedata.normalize("NFC", symbols)
            if self.automaton.normalize:
                text = re.sub(" +", " ", text.translate({ord(c): self.fold(c) for c in set(text)}))
            return text if self.automaton.is_text else text.split()
        if not hasattr(symbols, "__len__") or isinstance(symbols, Set | Mapping):
            raise InputError(f"symbols must be text, a list or an array, not {symbols!r:.60}")
        numeric = isinstance(symbols, np.ndarray) and symbols.dtype.kind in "biuf"
        flat = getattr(symbols, "ndim", 1) == 1
        if flat and not numeric and any(isinstance(name, str) for name in symbols):
            return [unicodedata.normalize("NFC", str(name)) for name in symbols]
        return None

    def numerals(self, symbols: Symbols) -> list[str]:
        """Integers as the tokens that a file would have for them."""
        return [str(int(number)) for number in _integers(symbols).tolist()]

    def integers(self, indices: Indices) -> NDArray[Any]:
        """Symbols for a caller who gave integers: as tokens where the alphabet lists numbers."""
        return self._tokens[indices] if self._lists_numbers else indices

    @cached_property
    def _tokens(self) -> NDArray[Any]:
        """The end mark is one more than the highest, as it is among indices."""
        tokens = [int(name) if _NUMBER.fullmatch(name) else name for name in self.index]
        numbers = [token for token in tokens if isinstance(token, int)]
        plain = len(numbers) == len(tokens) and max(map(abs, numbers)) < 2**63 - 1
        return np.array([*tokens, max(numbers) + 1], np.int64 if plain else object)

    def loss(self, characters: Counter[str], kind: str = "letters") -> str | None:
        """What to say if `normalize` reads most of these characters as spaces."""
        lost = Counter({c: count for c, count in characters.items() if self.fold(c) == " "})
        if 2 * lost.total() <= characters.total():
            return None
        return (
            f"most of the text is outside the alphabet: {lost.total():,} of its "
            f"{characters.total():,} {kind}, such as {lost.most_common(1)[0][0]!r}, are read as "
            'spaces; add them, or take the alphabet from a sample: { characters = "FILE" }'
        )

    def decode(self, indices: Iterable[int]) -> str:
        """Text, or tokens with spaces between."""
        return ("" if self.automaton.is_text else " ").join(self.names[i] for i in indices)

    def fold(self, character: str) -> str:
        """What `normalize` reads: itself, its lower case, that without accents, or a space."""
        lower = character.lower()[0]
        for candidate in character, lower, unicodedata.normalize("NFD", lower)[0]:
            if candidate in self.index:
                return candidate
        return " "

    def refusal(self, name: str) -> str:
        """Why `name` cannot be read, and what to do about it."""
        remedy = "add it there, or take the alphabet from a sample file"
        if self.automaton.is_text and " " in self.index:
            remedy = "add it there, or set normalize = true in the spec"
        return f"{name!r:.60} is not in the alphabet; {remedy}"

    def _checked(self, symbols: Symbols) -> Indices:
        count, indices = self.automaton.symbols, _integers(symbols)
        if indices.size and not 0 <= indices.min() <= indices.max() < count:
            place = int(np.argmax((indices < 0) | (indices >= count)))
            raise InputError(
                f"symbol {place + 1} is {indices[place]}, but indices run from 0 to {count - 1}"
            )
        return indices.astype(np.int32, copy=False)


def _integers(symbols: Symbols) -> NDArray[Any]:
    try:
        array = np.asarray(symbols)
    except ValueError:
        raise InputError("symbols must be one flat list; give one sequence a call") from None
    if array.dtype == object and array.ndim == 1 and all(type(x) is int for x in array):
        return array
    if array.ndim != 1 or (array.size and array.dtype.kind not in "biu"):
        raise InputError(
            f"symbols must be a flat list of whole numbers, not {array.dtype} {array.shape}"
        )
    return array
