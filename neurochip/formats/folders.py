"""The example files in a folder, and the class that each one's subfolder names."""

import hashlib
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import reading
from neurochip.formats.sources import SOUND_SUFFIXES, kind_of

log = logging.getLogger(__name__)

Modality = Literal["sound", "picture", "series", "table"]

_SUFFIXES: dict[Modality, str] = {
    "sound": SOUND_SUFFIXES,
    "picture": ".png .jpg .jpeg .bmp .gif .pgm .ppm .pbm .tif .tiff .webp",
    "series": ".csv .tsv",
}
_MODALITIES = {suffix: kind for kind, listed in _SUFFIXES.items() for suffix in listed.split()}
_HIDDEN = re.compile(r"(?i)[.~].*|__macosx|__pycache__|@eadir|\$recycle\.bin|icon\r")
_STRAYS = r"(?i)(readme|licen[cs]e|copying)(\.\w+)?|.*(~|\.(json|ya?ml|toml|ini|db|bak))"
_NOTES = re.compile(rf"{_STRAYS}|.*\.(txt|md|rst|log)")
_SPLITS = re.compile(r"(?i)train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval")
_KNOWN = "sound (WAV, FLAC, Ogg, MP3, AIFF), picture (PNG, JPEG, BMP and the like) or CSV file"


def modality_of(path: Path) -> Modality:
    """What a file's name says that it holds."""
    if (modality := _MODALITIES.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: is no {_KNOWN}; convert it or move it away")
    return modality


def one_modality(files: list[Path]) -> Modality:
    """That of all the files. The message names one of the minority."""
    found = [modality_of(file) for file in files]
    [(usual, _)] = Counter(found).most_common(1)
    for file, modality in zip(files, found, strict=True):
        if modality != usual:
            raise InputError(f"{file}: is a {modality} file among {usual} files; move it away")
    return usual


def find_examples(folder: Path) -> tuple[list[Path], list[str] | None]:
    """The files in a fixed order, and their classes. A folder with no subfolders has none."""
    entries = _entries(folder)
    classes = [entry for entry in entries if entry.is_dir()]
    loose = [entry for entry in entries if not entry.is_dir() and not _NOTES.fullmatch(entry.name)]
    if not classes:
        if not loose:
            raise InputError(f"{folder}: holds no examples; it needs a subfolder for each class")
        return loose, None

    files, labels = [], []
    for home in classes:
        if _SPLITS.fullmatch(home.name) and any(entry.is_dir() for entry in _entries(home)):
            raise InputError(f"{folder}: {home.name} is a split and not a class; give {home}")
        if not (found := list(_files_below(home, {folder.resolve()}))):
            raise InputError(f"{home}: the class is empty; it holds no {_KNOWN}")
        files += found
        labels += [unicodedata.normalize("NFC", home.name).strip()] * len(found)
    kind = _MODALITIES.get(files[0].suffix.lower())
    if unfiled := [file for file in loose if _MODALITIES.get(file.suffix.lower()) == kind]:
        log.warning("Left out %d in no class's folder, such as %s", len(unfiled), unfiled[0])
    return files, labels


def plain_files(folder: Path) -> list[Path]:
    """The films directly in a folder, by name. Beside sound, text is a note and no film."""
    files = [entry for entry in _entries(folder) if entry.is_file()]
    beside = _NOTES if any(kind_of(file) == "sound" for file in files) else _STRAYS
    return [file for file in files if not re.fullmatch(beside, file.name)]


def files_in(data: Path) -> list[Path]:
    """All that is read of a folder of examples, or the file itself."""
    return find_examples(data)[0] if data.is_dir() else [data]


def data_digest(data: Path) -> str:
    """Changes with the contents, with the suffix that picks a reader, and with a file's class."""
    digest = hashlib.sha256()
    for path in files_in(data):
        with reading(path):
            if path.exists() and not path.is_file():  # A pipe would be used up.
                raise InputError(f"{path}: is not a regular file")
            with path.open("rb") as file:
                contents = hashlib.file_digest(file, "sha256").digest()
        digest.update(repr((str(path.relative_to(data)), path.suffix, contents)).encode())
    return digest.hexdigest()


def _entries(folder: Path) -> list[Path]:
    with reading(folder):
        return sorted(entry for entry in folder.iterdir() if not _HIDDEN.fullmatch(entry.name))


def _files_below(folder: Path, above: set[Path]) -> Iterator[Path]:
    if (place := folder.resolve()) in above:
        raise InputError(f"{folder}: is a link to a folder that holds it")
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _files_below(entry, above | {place})
        elif not _NOTES.fullmatch(entry.name):
            if not entry.is_file():
                raise InputError(f"{entry}: is no regular file, or is a broken link")
            yield entry
