"""The arrays of an `.npz` file, left on the disk."""

import io
import math
import struct
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import any_array_header, reading

MAX_UNPACKED_BYTES = 1 << 32
"""Of a compressed array, which goes to a temporary file."""
MAX_ROW_BYTES = 1 << 28

_BLOCK_BYTES = 1 << 20
_HEADER_BYTES = 1 << 14  # More than numpy accepts.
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
    """An array in an archive. Indexing copies rows out, and nothing else of it stays in memory.

    Only its header is read before that, so that a caller can refuse it by its shape.
    """

    def __init__(self, path: Path, member: zipfile.ZipInfo, start: bytes) -> None:
        self._path, self._member, header, npy = path, member, io.BytesIO(start), np.lib.format
        first = npy.read_magic(header) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        with any_array_header():
            self.shape, self._fortran, self._stored = read_header(header)
        self.dtype, self._header_bytes = self._stored.newbyteorder("="), header.tell()
        self._check(f"{path}: {member.filename}")

    def _check(self, name: str) -> None:
        if self.dtype.hasobject:
            raise InputError(
                f"{name} holds Python objects, which are unsafe to load; save "
                "labels with astype(str), and pad the shorter series with NaN"
            )
        stated = self._header_bytes + self.nbytes
        if stated != self._member.file_size or min(self.shape, default=-1) < 0:
            raise EOFError
        if self._member.compress_type and self.nbytes > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks to {self.nbytes:,} bytes, and the limit is "
                f"{MAX_UNPACKED_BYTES:,}; save it with numpy.savez, which is read in place"
            )
        if (row := math.prod(self.shape[1:]) * self.dtype.itemsize) > MAX_ROW_BYTES:
            raise InputError(
                f"{name} has {row:,} bytes for each example, and the limit is {MAX_ROW_BYTES:,}"
            )

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        if not self.nbytes:
            return np.zeros(self.shape, self.dtype)[rows]
        order: Any = "F" if self._fortran else "C"
        file, offset = self._place
        whole = np.memmap(file, self._stored, "r", offset + self._header_bytes, self.shape, order)
        return np.array(whole[rows], self.dtype)

    def verify(self) -> None:
        """Read it through, so that damage shows now."""
        _ = self._place

    @cached_property
    def _place(self) -> tuple[IO[bytes], int]:
        """A file that is closed with this object, and where the `.npy` starts in it."""
        path, member = self._path, self._member
        with _undamaged(path), zipfile.ZipFile(path) as archive, archive.open(member) as contents:
            # Examples are read in any order, which a compressed stream cannot give.
            file = tempfile.TemporaryFile() if member.compress_type else path.open("rb")  # noqa: SIM115
            weakref.finalize(self, file.close)
            while block := contents.read(_BLOCK_BYTES):  # The last read checks the checksum.
                if member.compress_type:
                    file.write(block)
            if contents.tell() != member.file_size:
                raise EOFError
            if member.compress_type:
                file.flush()
                return file, 0
            file.seek(member.header_offset)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
            return file, file.tell() + sum(lengths)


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
    # Python would unpack a block of the other methods whole, however large it grew.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{path}: is compressed in a way that numpy.savez_compressed never uses")
    with archive.open(member) as contents:
        return StoredArray(path, member, contents.read(_HEADER_BYTES))


@contextmanager
def _undamaged(path: Path) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except InputError:
        raise
    except DAMAGE:
        raise InputError(f"{path}: not an .npz file of arrays, or a damaged one") from None
