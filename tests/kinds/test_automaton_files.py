import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neurochip
from neurochip.chip_spec import text as reader
from neurochip.kinds.automaton import corpus
from neurochip.kinds.automaton.symbols import Codec
from tests.generators.automaton_cases import spec_of


def read(path, content, **table):
    """Each sequence as (its line, its symbols)."""
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    automaton, found = spec_of(delays=1, **table).automaton, []
    for passage in corpus.Corpus(automaton, path):
        for symbol, line, number, position in zip(
            passage.symbols, passage.lines, passage.sequences, passage.positions, strict=True
        ):
            if position == 0:
                found.append((line, []))
            assert (number, position) == (len(found) - 1, len(found[-1][1]))
            found[-1][1].append(symbol)
    return [(line, Codec(automaton).decode(symbols)) for line, symbols in found]


@pytest.mark.parametrize(
    ("table", "content", "sequences"),
    [
        ({"alphabet": "ab"}, "ab\n\nba", [(1, "ab"), (3, "ba")]),
        ({"alphabet": "ab\n"}, "ab\r\nba\r\n", [(1, "ab\nba\n")]),
        ({"alphabet": "ab ", "normalize": True}, "\n«Áb,\n  BA!»\n", [(2, "ab ba")]),
        ({"alphabet": "ий"}, unicodedata.normalize("NFD", "\ufeffий"), [(1, "ий")]),
        ({"alphabet": 11}, "\ufeff0\t10 \r\n \r\n3", [(1, "0 10"), (3, "3")]),
        ({"alphabet": [7, "x"], "boundaries": True}, "7 x\nx", [(1, "7 x <end>"), (2, "x <end>")]),
    ],
)
def test_what_counts_as_a_sequence(tmp_path, table, content, sequences):
    assert read(tmp_path / "input", content, **table) == sequences


@settings(max_examples=60)
@given(text=st.text("aйB .\n", min_size=1, max_size=60), size=st.integers(1, 9))
def test_the_size_of_the_pieces_changes_nothing(text, size, tmp_path_factory):
    text, path = text + "a", tmp_path_factory.mktemp("pieces") / "input"
    lines = list(enumerate(text.split("\n"), 1))
    clean = [(number, re.sub("[ .]+", " ", line.lower()).strip()) for number, line in lines]
    saved = unicodedata.normalize("NFD", text).replace("\n", "\r\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "_PIECE_LENGTH", size)
        marked = read(path, saved, alphabet="abй ", normalize=True, boundaries=True)
        tokens = read(path, saved, alphabet=sorted(set(text.split())))
    assert marked == [(number, line + "<end>") for number, line in clean if line]
    assert tokens == [(number, " ".join(line.split())) for number, line in lines if line.split()]


def test_a_line_of_any_length_is_read_in_pieces(tmp_path):
    (path := tmp_path / "input").write_text("ab" * 400_000)
    passages = corpus.Corpus(spec_of(alphabet="ab", delays=1).automaton, path)
    sizes = [len(passage.symbols) for passage in passages]
    assert sum(sizes) == 800_000 and max(sizes) < 300_000


@pytest.mark.parametrize(
    ("table", "content", "message"),
    [
        ({"alphabet": 3}, "0 1\n\n2 x", "line 3: 'x' is not in the alphabet"),
        ({"alphabet": "ab \n"}, "a\nb A", "line 2: 'A' .* normalize = true"),
        ({"alphabet": 3}, " \n", "no symbols"),
        ({"alphabet": "ab"}, "ab".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, table, content, message):
    with pytest.raises(neurochip.InputError, match=message):
        read(tmp_path / "input", content, **table)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('alphabet = { tokens = "sample" }', ("9", "10", "Ba,")),
        ('alphabet = { characters = "sample" }', "\n ,019Ba"),
        ('alphabet = { characters = "sample" }\nboundaries = true', " ,019Ba"),
        ('alphabet = { characters = "sample" }\nnormalize = true', " ab"),
    ],
)
def test_an_alphabet_is_taken_from_a_sample_beside_the_spec(tmp_path, settings, expected):
    (tmp_path / "sample").write_text("10 9\nBa, 9\n")
    (tmp_path / "chip.toml").write_text(f'name = "a"\n[automaton]\ndelays = 1\n{settings}')
    assert neurochip.load(tmp_path / "chip.toml").automaton.alphabet == expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"alphabet": "aba"}, "'a' 2 times"),
        ({"alphabet": ["a b"]}, "without white space"),
        ({"alphabet": 0}, "from 1 to 65,536"),
        ({"alphabet": True}, "must be characters"),
        ({"alphabet": {"tokens": "no such file"}}, "cannot read"),
        ({"alphabet": 65_536}, "the limit is 2,147,483,648"),
        ({"delays": None}, "either delays"),
        ({"taps": [{"delay": 2}]}, "either delays"),
        ({"delays": None, "taps": [{"span": 2}]}, r"taps\[0\].rows: is required"),
        ({"delays": None, "taps": [{"delay": 1024, "span": 2, "rows": 4}]}, "looks back 1025"),
        ({"margin": 2}, 'needs rule = "error"'),
        ({"reward": 2}, "reward = 2: must be from 1 to weight_max"),
        ({"alarm": 3}, "highest surprise, 2"),
        ({"lanes": 3}, "power of two, or 5"),
        ({"normalize": True}, "has a space"),
    ],
)
def test_a_bad_spec_says_what_is_allowed(table, message):
    with pytest.raises(neurochip.InputError, match=message):
        spec_of(**{"alphabet": 5, "delays": 2} | table)
