"""Small files that the commands accept, in each format of each reader.

A maker writes into the working folder. It yields the file to damage and a command that reads it.
"""

import shutil
import tomllib
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile
import tomli_w
from PIL import Image

import neurochip
from benchmarks.harness import EXAMPLES
from tests.generators.monitors import walks, wave, write_lines
from tests.generators.pictures import digits
from tests.generators.series import SMALL, shapes, write_folder
from tests.generators.sounds import sine

Inputs = Iterator[tuple[str, str]]
_LAYER = {"template": "random", "name": "n", "size": 8, "synapses": 2, "train_at": 0}
_NAMING = {"network": {"neurons": [_LAYER]}, "classifier": {"classes": 3}}
_EYE = {"type": "pixels", "height": 8, "width": 8, "levels": [70], "window": [2, 2], "tint": 40}
_EAR = {"type": "filterbank", "sample_rate": 8000, "frame": 64, "bands": 9, "band_hz": [200, 3000]}
_SHAPES = {key: table for key, table in tomllib.loads(SMALL).items() if key != "name"}
_SOUNDS = {
    "short.wav": "PCM_16",
    "long.wav": "PCM_24",
    "real.wav": "FLOAT",
    "packed.wav": "IMA_ADPCM",
    **dict.fromkeys(f"sound.{suffix}" for suffix in ("flac", "ogg", "mp3", "aiff", "au")),
}
_CLOCKS = "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%I:%M:%S %p", "%d %b %Y %H:%M", "%H:%M:%S.%f"


def _spec(name: str, **tables: object) -> str:
    Path(f"{name}.toml").write_text(tomli_w.dumps({"name": name} | tables))
    return f"{name}.toml"


def _taught(name: str, **tables: object) -> str:
    """A classifier's spec, with the option for a state in which it gives answers."""
    chip = neurochip.open(spec := _spec(name, **_NAMING | tables))
    state = chip.engine.state()
    state["classifier"]["taught"][:3] = 1
    chip.engine.restore(state)
    chip.save(f"{name}.state")
    return f"{spec} --state {name}.state"


def _example(name: str, file: str, lines: int = 60) -> str:
    """Copies the example's spec, and the start of one of its text files."""
    shutil.copy(EXAMPLES / name / "chip.toml", f"{name}.toml")
    text = (EXAMPLES / name / file).read_bytes().splitlines(keepends=True)[:lines]
    (path := Path(name).with_suffix(Path(file).suffix)).write_bytes(b"".join(text))
    return str(path)


def _rows(name: str, header: str, rows: list[str]) -> str:
    Path(name).write_text("\n".join([header, *rows, ""]))
    return name


def pulses() -> Inputs:
    events = _rows("events.csv", "tick,input", [f"{t},{name}" for t in range(9) for name in "ac"])
    np.save("raster.npy", np.eye(6, dtype=np.uint8))
    for file in _example("word", "input.txt"), events, "raster.npy":
        yield file, f"run word.toml {file} --ticks 5000"
    yield _example("shape", "input.csv"), "run shape.toml shape.csv --ticks 5000"


def text() -> Inputs:
    for name, file in ("verse", "input.txt"), ("logs", "input.log"):
        yield (path := _example(name, file, 8)), f"predict {name}.toml {path}"


def sound() -> Inputs:
    bank = _taught("bank", encoder=_EAR)
    crossings = {"type": "crossings", "tick_rate": 4000, "band_hz": [200, 900]}
    comparator = _spec("comparator", encoder=crossings, network=_NAMING["network"])
    shutil.copy(EXAMPLES / "tone/chip.toml", "tone.toml")
    for number, (file, subtype) in enumerate(_SOUNDS.items()):
        rate, channels = (8000, 16_000, 44_100)[number % 3], 1 + number % 2
        soundfile.write(file, np.tile(sine(440, rate, 0.1)[:, None] / 2, channels), rate, subtype)
        yield file, f"classify {bank} {file}"
        yield file, f"run {(comparator, 'tone.toml')[number % 2]} {file} --ticks 5000"


def pictures() -> Inputs:
    spec, [picture] = (
        _taught("eye", encoder=_EYE),
        digits(1, 0, ink=(250, 90, 0), paper=0)[0],
    )
    modes = {"png": "RGBA", "jpg": "RGB", "bmp": "P", "gif": "P", "pgm": "L", "ppm": "RGB"}
    for suffix, mode in (modes | {"tif": "CMYK", "webp": "RGB"}).items():
        exif = Image.Exif()
        exif[0x0112] = 6  # Turned on its side.
        Image.fromarray(picture).convert(mode).save(file := f"picture.{suffix}", exif=exif)
        yield file, f"classify {spec} {file}"


def series() -> Inputs:
    spec = _taught("shapes", **_SHAPES)
    rows = [f"{t / 50},{x:.3f},{y:.3f}" for t, (x, y) in enumerate(shapes(1)[0][0].T)]
    commas = [row.replace(",", ";").replace(".", ",") for row in rows]
    bare = [row.partition(",")[2] for row in rows]
    tables = ("time,x,y", rows), ("time;x;y", commas), (bare[0], bare[1:])
    for number, table in enumerate(tables):
        yield (file := _rows(f"series{number}.csv", *table)), f"classify {spec} {file}"


def archives() -> Inputs:
    values, names = shapes(2)
    np.savez("series.npz", x=np.stack([each[:, :16] for each in values]), y=names)
    yield "series.npz", f"learn {_spec('shapes', **_SHAPES)} series.npz --passes 1"
    np.savez_compressed("digits.npz", x=digits(3, 0)[0], y=np.arange(3))
    yield "digits.npz", f"classify {_taught('eye', encoder=_EYE)} digits.npz"
    np.savez("sounds.npz", x=np.stack([sine(hz, 8000, 0.05) for hz in (300, 900)]), y=[0.0, 1.0])
    yield "sounds.npz", f"classify {_taught('bank', encoder=_EAR)} sounds.npz"


def folders() -> Inputs:
    write_folder(Path("series"), *shapes(2))
    yield "series", f"learn {_spec('shapes', **_SHAPES)} series --passes 1"
    for number, picture in enumerate(digits(6, 0)[0]):
        for kind in "drawn", "heard":
            Path(f"{kind}/{number % 3}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(f"drawn/{number % 3}/{number}.png")
        soundfile.write(f"heard/{number % 3}/{number}.wav", sine(300 + number, 8000, 0.05), 8000)
    yield "drawn", f"classify {_taught('eye', encoder=_EYE)} drawn"
    yield "heard", f"learn {_taught('bank', encoder=_EAR)} heard --passes 1"


def kept_examples() -> Inputs:
    """A lesson of one class brings back the others' examples from the state."""
    chip = neurochip.open(spec := _spec("shapes", **_SHAPES))
    chip.learn(*shapes(2))
    chip.save("kept.npz")
    write_folder(Path("more"), *shapes(1, 1, ["up"]))
    yield "kept.npz", f"learn {spec} more --state kept.npz --passes 1 --save later.npz --force"


def streams() -> Inputs:
    yield _example("sensor", "input.csv"), "watch sensor.toml sensor.csv"
    np.save("stream.npy", values := wave(40) / 5)
    yield "stream.npy", "watch sensor.toml stream.npy"
    times = [datetime(2026, 3, 30, 11, 40) + timedelta(minutes=k) for k in range(len(values))]
    levels = [{"name": "c", "column": "celsius", "edges": [3.5, 4.5]}]
    timed = _spec("timed", network={"levels": levels, "neurons": [_LAYER]})
    for number, form in enumerate(_CLOCKS):
        rows = [f"{time:{form}},{value:.2f}" for time, value in zip(times, values, strict=True)]
        file = _rows(f"stream{number}.csv", "time,celsius", rows)
        yield file, f"watch sensor.toml {file}"
        yield file, f"run {timed} {file} --ticks 5000"


def logs() -> Inputs:
    sessions, automaton = walks(5, 4, 0), {"delays": 2, "boundaries": True}
    rows = [(f"j{job}", events[step]) for step in range(6) for job, events in enumerate(sessions)]
    known = automaton | {"alphabet": sorted({event for _, event in rows})}
    listed = _spec("listed", automaton=known, alarm={})
    _rows("log.csv", "time,session,event", [f"{n},{job},{e}" for n, (job, e) in enumerate(rows)])
    write_lines(Path("tokens.log"), sessions)
    for file in "log.csv", "tokens.log":
        yield file, f"learn {listed} {file} --save listed.npz --force"
        shutil.copy("listed.npz", "known.npz")
        yield file, f"detect {listed} {file} --state known.npz"
    lines = [
        f"Jan 30 10:00:{n:02} INFO job={job} did {e} in {n} ms" for n, (job, e) in enumerate(rows)
    ]
    _rows("raw.log", lines[0], lines[1:])
    mined = automaton | {"alphabet": 15, "log": {"raw": True, "pattern": r"job=(\w+)"}}
    yield "raw.log", f"learn {_spec('mined', automaton=mined)} raw.log --save mined.npz --force"
    shutil.copy("mined.npz", "templates.npz")
    _rows("later.log", lines[0], lines[1:])
    for file in "later.log", "templates.npz":
        yield file, "detect mined.toml later.log --state templates.npz"


MAKERS: dict[str, Callable[[], Inputs]] = {
    "events, rasters and letters": pulses,
    "texts": text,
    "sounds": sound,
    "pictures": pictures,
    "series": series,
    ".npz archives of examples": archives,
    "folders of examples": folders,
    "states with kept examples": kept_examples,
    "streams and their times": streams,
    "logs": logs,
}
