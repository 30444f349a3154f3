"""A file or a pipe that a film comes from, and the kind of thing that it holds."""

import os
import re
import shutil
import tempfile
import weakref
from pathlib import Path

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, reading

SOUND_SUFFIXES = ".wav .wave .w64 .flac .aif .aiff .aifc .au .caf .ogg .oga .opus .mp3"
_SUFFIXES = {
    "array": ".npy",
    "sound": SOUND_SUFFIXES,
    "text": ".txt .text .md",
    "unsupported": ".xlsx .xls .ods .parquet .feather .arrow .json .jsonl .ndjson .npz .mat .h5 "
    ".hdf5 .pkl .zip .gz .bz2 .xz .zst .pdf .doc .docx .rtf .html .xml .vcd .sr .png .jpg .jpeg "
    ".gif .m4a .aac .wma .mp4 .mid .midi",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SIGNATURES = {
    "array": rb"\x93NUMPY",
    "sound": rb"(?s)(RIF[FX]|RF64)....WAVE|fLaC|OggS|FORM....AIF|ID3[\x02-\x04]",
    "unsupported": rb"PK\x03\x04|\x1f\x8b|PAR1|%PDF|\x89(PNG|HDF)|\xd0\xcf\x11\xe0",
}


def kind_of(path: PathLike) -> str:
    """What a file's name says that it holds: "array", "sound", "text", "table" or "unsupported"."""
    return _KINDS.get(Path(path).suffix.lower(), "table")


def temporary_file(owner: object) -> Path:
    """A new, empty file, which lasts as long as `owner`."""
    descriptor, name = tempfile.mkstemp(prefix="neurochip-")
    os.close(descriptor)
    weakref.finalize(owner, Path(name).unlink, missing_ok=True)
    return Path(name)


class InputFile(os.PathLike[str]):
    """A path that can be read again. A pipe is first copied to a temporary file."""

    def __init__(self, path: PathLike) -> None:
        self._name = self._path = os.fspath(path)
        with reading(path):
            if not Path(path).is_file():
                with Path(path).open("rb") as pipe, temporary_file(self).open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
                self._path = copy.name
            with Path(self._path).open("rb") as file:
                start = file.read(12)
        suffix = Path(path).suffix
        signed = (kind for kind, signature in _SIGNATURES.items() if re.match(signature, start))
        self.kind = next(signed, kind_of(path) if suffix else "text")
        if self.kind == "unsupported":
            what = suffix if kind_of(path) == "unsupported" else "this binary format"
            raise InputError(
                f"{path}: {what} is an unsupported format; save it as CSV, .npy, text, "
                "or sound in WAV, FLAC, AIFF, Ogg or MP3"
            )

    def __fspath__(self) -> str:
        return self._path

    def __str__(self) -> str:
        return self._name


def as_input_file(path: PathLike) -> InputFile:
    return path if isinstance(path, InputFile) else InputFile(path)
