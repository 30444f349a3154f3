"""The state file: a NumPy `.npz` archive of integer arrays and a JSON header.

It is a ZIP file that `numpy.load` can read, and holds no pickle.

- `neurochip.json` has the `format` and, under `spec`, the keys of each stage that its state depends
  on, without those at their defaults. For a raw log it also has the `templates`.
- `STAGE/NAME.npy` is one part of a stage's state, such as `network/counts.npy`. In Python that is
  `chip.engine.state()["network"]["counts"]`.
- `rehearsal/NAME.npy` has the examples that the host keeps for a classifier.

Files are written in format 2. One of format 1, whose members are named `NAME.npy`, opens whole. A
controller's added arrays then start blank, so each outcome counts as one step until it is replaced.
A succession's counts and pulses in flight are carried into its present wiring.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from neurochip.chip_spec import outputs
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import PathLike, any_array_header, reading
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.chain import model_of
from neurochip.golden_model.network.migration import Rewiring

FORMAT_VERSION = 2
_NEW_IN_FORMAT_2 = "gain_fractions", "extra_steps", "gain_fraction"
"""A controller's, with `hold` > 1. Left blank, each old outcome promises what it did when saved."""
_HEADER = "neurochip.json"
_HEADER_LIMIT_BYTES = 1 << 29
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    RuntimeError,
    OSError,
    SyntaxError,  # NumPy lets these two through from a broken array header.
    TokenError,
)


def state_of(state: State | PathLike | None, spec: Spec) -> State | None:
    """What any `state=` argument stands for: a state file is read, and a state passes through."""
    if isinstance(state, str | os.PathLike):
        return load_state(state, spec)
    if state is not None and not isinstance(state, Mapping):
        raise InputError(f"state must be a state file's path, not a {type(state).__name__}")
    return state


def check_save(
    path: PathLike, spec: Spec, *, force: bool = False, origin: PathLike | None = None
) -> None:
    """Refuse now what `save_state` would. `origin` is the file that the state grew from."""
    force = force or _continues(Path(path), spec, origin)
    outputs.check([path], spec.name, kind="state", force=force)


def _continues(path: Path, spec: Spec, origin: PathLike | None) -> bool:
    """A state that opens with `spec` is this chip's if it names no chip, or is being carried on."""
    with suppress(InputError, OSError):
        resumed = origin is not None and Path(origin).exists() and path.samefile(origin)
        if path.is_file() and (resumed or not outputs.has_mark(path)):
            load_state(path, spec)
            return True
    return False


def save_state(
    path: PathLike,
    spec: Spec,
    state: State,
    *,
    force: bool = False,
    origin: PathLike | None = None,
    templates: Sequence[str] = (),
) -> None:
    """Write `state` atomically, with enough of `spec` to refuse the file elsewhere.

    `templates` are those of a raw log, which say what each symbol stands for.
    """
    header = {"format": FORMAT_VERSION, "spec": spec.memory_key()}
    if templates:
        header["templates"] = list(templates)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        # ZipInfo's fixed date makes equal states equal files.
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header), zipfile.ZIP_DEFLATED)
        members = {f"{stage}/{k}": v for stage in state for k, v in state[stage].items()}
        for name, array in sorted(members.items()):
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)
    force = force or _continues(Path(path), spec, origin)
    outputs.write(path, file.getvalue(), spec.name, kind="state", force=force)


def load_state(path: PathLike, spec: Spec) -> State:
    """Read a state that was saved for `spec`, or say why it is not one."""
    model = model_of(spec)
    with reading(path), Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header, state = _read_header(archive), model.state()
                old, rewiring = header["format"] == 1, _check_spec(header, spec)
                shapes = rewiring.saved_shapes() if rewiring else {}
                for stage, arrays in state.items():
                    for name, blank in arrays.items():
                        if not (old and name in _NEW_IN_FORMAT_2):
                            # Format 1 has flat names; no two of its stages shared one.
                            member, shape = name if old else f"{stage}/{name}", blank.shape
                            arrays[name] = _read_array(
                                archive, member, shapes.get(name, shape), blank.dtype
                            )
            if rewiring:
                state["network"] = rewiring.migrate(state["network"])
            model.restore(state)  # Each model refuses values outside its ranges.
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except _DAMAGE:
            raise InputError(f"{path}: not a state file, or a truncated or damaged one") from None
    return state


def load_templates(path: PathLike) -> list[str]:
    """The templates in a file that `load_state` has accepted."""
    with reading(path), zipfile.ZipFile(path) as archive:
        templates = _read_header(archive).get("templates", [])
    if not (isinstance(templates, list) and all(isinstance(text, str) for text in templates)):
        raise InputError(f"{path}: its templates are damaged")
    return templates


def named_as_saved(path: PathLike, spec: Spec) -> Spec:
    """`spec` with the classes that a classifier had gained when `path` was saved."""
    if not spec.classifier:
        return spec
    with reading(path), zipfile.ZipFile(path) as archive:
        saved = _read_header(archive)["spec"]["classifier"]["classes"]
    return spec.replace(classifier=spec.classifier.with_classes(map(str, saved)))


def _read_header(archive: zipfile.ZipFile) -> dict[str, Any]:
    with archive.open(_HEADER) as member:
        header: dict[str, Any] = json.loads(member.read(_HEADER_LIMIT_BYTES))
    if header["format"] not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"state format {header['format']!r}, but this release reads up to {FORMAT_VERSION}; "
            "upgrade neurochip"
        )
    return header


def _check_spec(header: dict[str, Any], spec: Spec) -> Rewiring | None:
    """Refuse a state of another spec. Format 1 may differ in how successions are wired."""
    saved, wanted, rewiring = header["spec"], spec.memory_key(), None
    if list(saved) != list(wanted):
        was, now = (" and ".join(f"[{name}]" for name in key) for key in (saved, wanted))
        raise InputError(f"holds the state of {was}, but the spec has {now}")
    if header["format"] == 1 and spec.network and saved != wanted:
        rewiring = Rewiring(saved["network"], spec.network)
        saved["network"]["neurons"] = rewiring.neurons()
    if spec.classifier:  # Spare classes get their names later, in the file or in the spec.
        lists = saved["classifier"], wanted["classifier"]
        named = min(len(key["classes"]) for key in lists)
        for key in lists:
            key["classes"] = key["classes"][:named]
    for difference in _differences(saved, wanted, ""):
        raise InputError(f"saved from another spec: {difference}")
    return rewiring


def _differences(saved: Any, wanted: Any, key: str) -> Iterator[str]:
    if saved == wanted:
        return
    if isinstance(saved, dict) and isinstance(wanted, dict):
        for name in wanted | saved:
            yield from _differences(saved.get(name), wanted.get(name), f"{key}.{name}".lstrip("."))
    elif isinstance(saved, list) and isinstance(wanted, list):
        if len(saved) != len(wanted):
            yield f"{key} has {len(saved)} entries in the file and {len(wanted)} in the spec"
        for index, pair in enumerate(zip(saved, wanted, strict=False)):
            yield from _differences(pair[0], pair[1], f"{key}[{index}]")
    else:
        was, now = ("the default" if v is None else f"{v!r:.60}" for v in (saved, wanted))
        yield f"{key} is {was} in the file and {now} in the spec"


def _read_array(
    archive: zipfile.ZipFile, name: str, wanted: tuple[int, ...], kind: np.dtype[Any]
) -> np.ndarray:
    """One array, its shape checked before anything is allocated."""
    with archive.open(f"{name}.npy") as member, any_array_header():
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if shape != wanted or dtype.kind not in "biu":
            raise InputError(f"{name} is {dtype} {shape}, but the spec needs {wanted}")
        member.seek(0)
        array = np.lib.format.read_array(member, allow_pickle=False)
    converted = array.astype(kind)
    if not np.array_equal(converted, array):
        raise InputError(f"{name} holds a value out of range")
    return converted
