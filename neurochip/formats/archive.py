"""The arrays of an `.npz` file, left on the disk."""

import math
import shutil
import struct
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import reading

_BLOCK_BYTES = 1 << 20
_LOCAL_HEADER = struct.Struct("<26xHH")  # Of a zip member: it ends with two lengths that follow it.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    SyntaxError,
    TokenError,
    RuntimeError,
)


class StoredArray:
    """An array in a file. Indexing copies rows out, and nothing else of it stays in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        """`file` stands at the start of a `.npy`, and is closed with this object."""
        self._file = file
        weakref.finalize(self, file.close)
        npy = np.lib.format
        first = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        self.shape, self._fortran, self.dtype = read_header(file)
        self._offset = file.tell()

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        if not self.nbytes:
            return np.zeros(self.shape, self.dtype)[rows]
        order: Any = "F" if self._fortran else "C"
        return np.array(
            np.memmap(self._file, self.dtype, "r", self._offset, self.shape, order)[rows]
        )


def open_arrays(path: Path, *wanted: str) -> dict[str, StoredArray]:
    """Those of the `wanted` arrays that the file has, in either case. The first must be there."""
    with _undamaged(path), zipfile.ZipFile(path) as archive:
        members = {m.filename.removesuffix(".npy").casefold(): m for m in archive.infolist()}
        if wanted[0] not in members:
            raise InputError(
                f"{path}: needs the arrays {' and '.join(wanted)}, "
                f"but has {', '.join(members) or 'none':.80}"
            )
        return {name: _open(path, archive, members[name]) for name in wanted if name in members}


def _open(path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> StoredArray:
    file: IO[bytes]
    with archive.open(member) as contents:
        if member.compress_type == zipfile.ZIP_STORED:
            while contents.read(_BLOCK_BYTES):  # For the checksum.
                pass
            file = path.open("rb")
            file.seek(member.header_offset)
            file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), 1)
        else:  # Examples are read in any order, which a compressed stream cannot give.
            file = tempfile.TemporaryFile()  # noqa: SIM115
            shutil.copyfileobj(contents, file, _BLOCK_BYTES)
            file.seek(0)
    array = StoredArray(file)
    if array.dtype.hasobject:
        raise InputError(
            f"{path}: {member.filename} holds Python objects, which are unsafe to load; save "
            "labels with astype(str), and pad the shorter series with NaN"
        )
    if array.nbytes > member.file_size or not array.shape:
        raise EOFError
    return array


@contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except InputError:
        raise
    except DAMAGE:
        raise InputError(f"{path}: not an .npz file of arrays, or a damaged one") from None
