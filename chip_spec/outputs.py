"""The one rule for every file that a user asked for.

A file is overwritten only if neurochip wrote it for the same chip and nobody has changed it since,
or by force. To tell, each file ends in a mark that holds the chip's name and a digest of the rest.
The marks of formats that have no room for one are kept in a ledger in the same folder. So the
knowledge moves with the files, and needs no cache.

- In Verilog, scripts, headers, specs, HTML, SVG and VCD, the mark is a comment on the last line. It
  survives Git's change of line ends.
- In a PNG file it is a text chunk.
- In a state file it is the ZIP comment. A state that has none is this chip's if it opens with the
  spec, and `--state FILE --save FILE` carries a state on even if the chip has been renamed.
- For bitstreams, memory images, JSON, CSV and PDF, it is a line in the ledger,
  `.neurochip-written`.
- The copies that `new` makes have none, as they are the user's.

An empty file may be overwritten, and one that would not change is left alone. A refusal comes
before any file of a set is written. No output may be an input or another output. A file is replaced
in one step, so a failure leaves the old one whole.
"""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading, replacing, writing

OutputKind = Literal["file", "spec", "state", "image", "copy"]
"""A file's format goes by its suffix; the other kinds may have any name. A copy gets no mark."""

LEDGER = ".neurochip-written"
forced = ContextVar("forced", default=False)
"""Set by `--force`, for all that one command writes."""

_MARK = re.compile(rb"neurochip wrote this (\w+) for (\w*) \(([0-9a-f]{16})\)")
_CALLED = {"spec": "a spec", "state": "a state file", "image": "a memory image"}
_TAIL_BYTES = 256
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


@dataclass(frozen=True)
class _Room:
    """Where a format takes a mark: `ending(mark)` stands in for its `usual` last bytes."""

    ending: Callable[[bytes], bytes]
    usual: bytes = b""

    def canonical(self, content: bytes) -> bytes:
        """Git may change the line ends of text, which is no edit."""
        return content if self.usual else content.replace(b"\r\n", b"\n")


def _comment(form: bytes) -> _Room:
    return _Room(lambda mark: form % (mark + b", and will not overwrite it once edited") + b"\n")


def _png_ending(mark: bytes) -> bytes:
    chunk = b"tEXtComment\0" + mark
    return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + _PNG_END


_ROOMS = {
    **dict.fromkeys([".v", ".vh", ".sv", ".vlt", ".h"], _comment(b"// %s")),
    **dict.fromkeys(
        ["spec", ".toml", ".sdc", ".xdc", ".ys", ".core", ".pcf", ".lpf"], _comment(b"# %s")
    ),
    **dict.fromkeys([".html", ".htm", ".svg"], _comment(b"<!-- %s -->")),
    ".vcd": _comment(b"$comment %s $end"),
    ".png": _Room(_png_ending, _PNG_END),
    "state": _Room(lambda mark: len(mark).to_bytes(2, "little") + mark, b"\0\0"),  # A ZIP comment.
}


def check(
    paths: Iterable[PathLike | None],
    chip: str,
    *,
    kind: OutputKind = "file",
    force: bool = False,
    inputs: Iterable[PathLike | None] = (),
) -> None:
    """Refuse now, before any work, what `write` would refuse. `inputs` have to stay as they are."""
    wanted = [Path(path) for path in paths if path is not None]
    kept = [path for path in inputs if path is not None and Path(path).exists()]
    check_distinct(wanted)
    for path in wanted:
        _check_writable(path)
        if force or forced.get() or not path.exists():
            continue
        is_input = any(map(path.samefile, kept))
        if objection := "is also an input" if is_input else _objection(path, chip, kind):
            raise InputError(
                f"{path}: {objection}, so it will not be overwritten; "
                "choose another name, or give --force (force=True in Python)"
            )


def check_distinct(paths: Iterable[PathLike | None]) -> None:
    """Refuse two outputs that are one file, as the second would replace the first."""
    seen = set()
    for path in filter(None, paths):
        if (real := os.path.realpath(path)) in seen:
            raise InputError(f"{path}: is named for two outputs; give each its own file")
        seen.add(real)


def write(
    path: PathLike,
    content: str | bytes,
    chip: str,
    *,
    kind: OutputKind = "file",
    force: bool = False,
) -> Path:
    """Write one file for the chip of that name, atomically, if the rule allows."""
    write_all({Path(path): content}, chip, kind=kind, force=force)
    return Path(path)


def write_all(
    files: Mapping[Path, str | bytes], chip: str, *, kind: OutputKind = "file", force: bool = False
) -> None:
    """Write a set of files, or none if one is refused. One that would not change keeps its date."""
    marked = {path: _marked(path, content, chip, kind) for path, content in files.items()}
    changed = [path for path, content in marked.items() if not _holds(path, content)]
    check(changed, chip, kind=kind, force=force)
    for path, content in marked.items():
        if kind != "copy" and _room(path, kind) is None:
            _enter(path, _mark(content, chip, kind))  # First, so that a crash leaves no orphan.
        if path in changed:
            with replacing(path) as file:
                file.write(content)


def remove(path: PathLike, chip: str, *, kind: OutputKind = "file") -> None:
    """Delete an output of an earlier run that would now mislead, unless it is somebody's work."""
    if Path(path).is_file() and not _objection(Path(path), chip, kind):
        with writing(path):
            Path(path).unlink()


def has_mark(path: PathLike) -> bool:
    """Whether a file carries a mark, true or not."""
    return _carried(Path(path)) is not None


def _check_writable(path: Path) -> None:
    with writing(path):
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: cannot write it: it is not a regular file")
        folder = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"{path}: cannot write it: {folder} is not a writable folder")


def _objection(path: Path, chip: str, kind: OutputKind) -> str | None:
    """Why the rule keeps this file, if it does."""
    if path.stat().st_size == 0:
        return None
    room = _room(path, kind)
    carried = _carried(path) if room else None
    marks = _entries(path) if room is None else [carried] if carried else []
    if kind == "copy":
        return "differs from what would be copied there"
    if not marks or marks[-1][1].decode() != kind:
        what = _CALLED.get(kind, "a file")
        return f"is not {what} that neurochip marked as its own"
    with reading(path):
        content = path.read_bytes()
    true = next((mark for mark in reversed(marks) if _is_true(mark, content, room)), None)
    if true is None:
        return "has changed since neurochip wrote it"
    owner = true[2].decode()
    return None if owner == chip else f"was written for another chip, {owner or 'unnamed'}"


def _room(path: Path, kind: OutputKind) -> _Room | None:
    return _ROOMS.get(path.suffix.lower() if kind == "file" else kind)


def _digest(body: bytes) -> bytes:
    import hashlib  # Only now, as `--help` loads this module.

    return hashlib.sha256(body).hexdigest()[:16].encode()


def _mark(body: bytes, chip: str, kind: OutputKind) -> bytes:
    return f"neurochip wrote this {kind} for {chip} (".encode() + _digest(body) + b")"


def _is_true(mark: re.Match[bytes], content: bytes, room: _Room | None) -> bool:
    if room is None:
        return mark[3] in (_digest(content), _digest(content.replace(b"\r\n", b"\n")))
    content, ending = room.canonical(content), room.ending(mark[0])
    return content.endswith(ending) and _digest(content.removesuffix(ending)) == mark[3]


def _marked(path: Path, content: str | bytes, chip: str, kind: OutputKind) -> bytes:
    content = content.encode() if isinstance(content, str) else content
    room = _room(path, kind)
    if room is None:
        return content
    if (mark := _MARK.search(content[-_TAIL_BYTES:])) and _is_true(mark, content, room):
        content = content.removesuffix(room.ending(mark[0])) + room.usual  # A copy of an output.
    body = content.removesuffix(room.usual) if room.usual else content.removesuffix(b"\n") + b"\n"
    return body + room.ending(_mark(room.canonical(body), chip, kind))


def _holds(path: Path, content: bytes) -> bool:
    with reading(path):
        same_size = path.is_file() and path.stat().st_size == len(content)
        return same_size and path.read_bytes() == content


def _carried(path: Path) -> re.Match[bytes] | None:
    with reading(path), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return _MARK.search(file.read())


def _ledger_of(path: Path) -> tuple[Path, bytes]:
    """The ledger, and how its lines about this file end."""
    real = Path(os.path.realpath(path))
    return real.with_name(LEDGER), b": " + os.fsencode(real.name)


def _entries(path: Path) -> list[re.Match[bytes]]:
    ledger, name = _ledger_of(path)
    with reading(ledger):
        lines = ledger.read_bytes().splitlines() if ledger.is_file() else []
    return [mark for line in lines if (mark := _MARK.match(line)) and line == mark[0] + name]


def _enter(path: Path, mark: bytes) -> None:
    """Only ever appended to, so that runs side by side lose none of each other's lines."""
    if [entry[0] for entry in _entries(path)[-1:]] != [mark]:
        ledger, name = _ledger_of(path)
        with writing(path):
            ledger.parent.mkdir(parents=True, exist_ok=True)
            with ledger.open("ab") as file:
                file.write(mark + name + b"\n")
