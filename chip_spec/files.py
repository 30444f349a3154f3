"""Reading users' text, and writing files so that a failure loses nothing."""

import io
import os
import re
import shutil
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from neurochip.chip_spec.errors import InputError

PathLike = str | os.PathLike[str]

MAX_LINE_LENGTH = 1 << 22
_BLOCK_LENGTH = 1 << 16
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn a failure to read or decode `path` into a message."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror or error}") from None


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Turn a failure to write `path` into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None


def check_decoded(path: PathLike, text: str, first_line: int) -> None:
    """Refuse text that was decoded with "surrogateescape" if any byte of it was not UTF-8."""
    if not text.isascii() and (stray := _STRAY_BYTE.search(text)):
        line = first_line + text.count("\n", 0, stray.start())
        raise InputError(
            f"{path}, line {line}: not UTF-8 text (byte {ord(stray[0]) & 0xFF:#04x}); "
            "save it as UTF-8"
        )


def check_line_length(path: PathLike, length: int, line: int) -> None:
    if length > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}, line {line}: is longer than the limit of {MAX_LINE_LENGTH:,} characters"
        )


def read_lines(path: PathLike) -> Iterator[str]:
    """The lines of a text file, one at a time, each ending in "\\n", with accents composed."""
    # A decoding error would come a buffer ahead of its line, and a pipe cannot be read again.
    with reading(path), Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        line, size = 1, _BLOCK_LENGTH if file.seekable() else 0  # A pipe's lines must not wait.
        while text := (block := file.read(size)) + file.readline(MAX_LINE_LENGTH + 1):
            check_decoded(path, text, line)
            line += block.count("\n")
            check_line_length(path, len(text.removesuffix("\n")) - block.rfind("\n") - 1, line)
            line += 1
            yield from io.StringIO(unicodedata.normalize("NFC", text))


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is whole and on the disk.

    It asks nobody: files that users name are written through `outputs`.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> Path:
    """Write UTF-8 text atomically."""
    with replacing(path) as file:
        file.write(text.encode())
    return Path(path)


def any_array_header() -> AbstractContextManager[None]:
    """NumPy reads an `.npy` header from Python 2 rightly, but with a warning that helps no user."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)
