"""Seeded damage to tables, files and archives."""

import copy
import io
import re
import zipfile
from collections.abc import Iterator
from random import Random
from typing import Any

_ODD_VALUES = [
    *(0, 1, -1, 2, 65, 2**31, 2**64, 0.5, -1e300, float("nan"), float("inf"), True),
    *("", " ", "a", "*", "é\n", "{0}", "$x", [], [[]], [0], ["a", "a"], [{}], {}, {"a": 1}),
]
_ODD_BYTES = [b"\0", b"\xff", b"\n", b"\r", b",", b";", b'"', b"-", b"9" * 30, b"1e9", b"nan", b" "]
_ODD_NUMBERS = b"0 -1 13 61 9999 70000 2147483647 99999999999 1e18 1e308 1e999 1e-320 inf".split()
_ODD_FIELDS = [b"\0\0\0\0", b"\1\0\0\0", b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\xff" * 4]


def damaged_table(table: dict[str, Any], random: Random) -> dict[str, Any]:
    """A copy with a value or two replaced, dropped or moved."""
    table = copy.deepcopy(table)
    for _ in range(random.randint(1, 2)):
        places = list(_places(table))
        (holder, key), (other, its_key) = random.choice(places), random.choice(places)
        if random.random() < 0.2:
            del holder[key]
        else:
            odd = random.choice(_ODD_VALUES) if random.random() < 0.8 else other[its_key]
            holder[key] = copy.deepcopy(odd)
    return table


def _places(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key in holder if isinstance(holder, dict) else range(min(len(holder), 3)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def damaged_bytes(content: bytes, random: Random) -> bytes:
    """A copy with up to three faults. Half of all faults are near the start, where a header is."""
    for _ in range(random.choice([1, 1, 2, 3])):
        if content:
            at = random.randrange(min(len(content), random.choice([128, len(content)])))
            content = random.choice([_cut, _cut, _field, _number, _lines])(content, at, random)
    return content


def _cut(content: bytes, at: int, random: Random) -> bytes:
    """Cut short, or with bytes changed, added or removed."""
    flipped = bytes([content[at] ^ 1 << random.randrange(8)])
    insert = random.choice([flipped, flipped, b"", random.choice(_ODD_BYTES)])
    return content[:at] + insert + content[at + random.choice([1, 1, 1, 0, 9, len(content)]) :]


def _field(content: bytes, at: int, random: Random) -> bytes:
    """With an extreme where a binary length, size or rate may be."""
    return content[: at & ~1] + random.choice(_ODD_FIELDS) + content[(at & ~1) + 4 :]


def _number(content: bytes, at: int, random: Random) -> bytes:
    """With another number in text. It takes its room from padding, as an array's header has."""
    if not (found := re.compile(rb"\d+").search(content, at)):
        return content
    odd = random.choice(_ODD_NUMBERS)
    rest = content[found.end() :].replace(b" " * (len(odd) - len(found[0])) + b"\n", b"\n", 1)
    return content[: found.start()] + odd + rest


def _lines(content: bytes, at: int, random: Random) -> bytes:
    """With a line dropped, repeated or moved."""
    lines = content.splitlines(keepends=True)
    line = lines.pop(min(content.count(b"\n", 0, at), len(lines) - 1))
    lines.insert(random.randint(0, len(lines)), line * random.choice([0, 1, 2, 50]))
    return b"".join(lines)


def damaged_member(content: bytes, random: Random) -> bytes:
    """An archive whose checksums are right, with one member damaged."""
    rebuilt = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(rebuilt, "w") as new:
        victim = random.choice(old.namelist())
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, damaged_bytes(member, random) if name == victim else member)
    return rebuilt.getvalue()
