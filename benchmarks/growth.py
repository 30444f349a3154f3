"""How long it takes to design for data, to learn it and to judge it, and how that grows.

The inputs are made here. `waiting` does the same for the commands that start from a spec.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

import neurochip
from benchmarks.automaton.melody import Voice, play
from benchmarks.harness import EXAMPLES, Figure, command_usage, main
from benchmarks.timing import Feature, growth
from neurochip.kinds.alarm.design.monitor import design_monitor
from neurochip.kinds.classifier.design import design
from neurochip.kinds.controller.forming.design import design_controller
from tests.generators.monitors import walks, wave, write_lines, write_readings
from tests.generators.pictures import digits
from tests.generators.series import shapes, write_folder

_RATE = 8000
_PLANT = """import gymnasium, numpy as np

class Plant(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1.0, 1.0, ({sensors},), np.float64)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.steps = self.np_random.uniform(-0.5, 0.5, {sensors}), 0
        return self.x, {{}}

    def step(self, action):
        push = self.np_random.normal(0.1 * action - 0.05, 0.05, {sensors})
        self.x, self.steps = np.clip(self.x + push, -1, 1), self.steps + 1
        return self.x, -abs(self.x[0]), False, self.steps == 100, {{}}
"""


def figures(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tiny = "learn", EXAMPLES / "verse/chip.toml", EXAMPLES / "verse/input.txt"
        _, least = command_usage(*tiny), command_usage(*tiny)  # The first may compile a kernel.
        yield Figure("start-up: learn, four lines", least.cpu_seconds, "s", at_most=1.5)
        yield Figure("start-up: its peak memory", least.peak_megabytes, "MB")
        yield from growth(lambda scale: chain(*(group(scale) for group in GROUPS)), least)


def _sound(scale: int) -> Iterator[Feature]:
    """Half a second of two gliding tones in noise. Each of five classes has its own glide."""
    rng, time = np.random.default_rng(scale), np.arange(_RATE // 2) / _RATE
    clips = []
    for number in range(300 * scale):
        hz = (300 + 100 * (number % 5)) * rng.uniform(0.9, 1.1) * (1 + (number % 5 - 2) * time / 4)
        phase = 2 * np.pi * np.cumsum(hz) / _RATE
        tones = (np.sin(phase) + np.sin(3 * phase) / 2) * np.hanning(len(time))
        clips.append(0.3 * tones + rng.normal(0, 0.003, len(time)))
        Path(f"sound/c{number % 5}").mkdir(parents=True, exist_ok=True)
        soundfile.write(f"sound/c{number % 5}/{number}.wav", clips[-1], _RATE)
    yield from _classifier("sound", f"{len(clips):,} recordings")
    Path("long/c0").mkdir(parents=True)
    soundfile.write("long/c0/long.wav", np.concatenate(clips[: 120 * scale]), _RATE)
    yield from _lessons("one recording", f"{scale} min", "sound", "long", "sound.state")
    files = sorted(map(str, Path("sound").glob("*/*")))
    yield Feature(
        "construct",
        f"{len(files):,} recordings",
        f"construct {' '.join(files)} -o constructed.toml",
        lambda: neurochip.construct(*files),
    )


def _pictures(scale: int) -> Iterator[Feature]:
    x, y = (np.concatenate([part] * scale) for part in digits(3000, 0, (28, 28)))
    x ^= np.random.default_rng(scale).integers(16, size=x.shape, dtype=np.uint8)
    np.savez_compressed("pictures.npz", x=x, y=y)
    yield from _classifier("pictures.npz", f"{len(x):,} pictures")
    for number in range(1000 * scale):
        Path(f"png/{y[number]}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(x[number]).save(f"png/{y[number]}/{number}.png")
    yield from _lessons("picture files", f"{1000 * scale:,}", "pictures.npz", "png", None)


def _series(scale: int) -> Iterator[Feature]:
    series, labels = shapes(100 * scale, scale)
    write_folder(Path("series"), series, labels)
    yield from _classifier("series", f"{len(series):,} CSV files")
    model, size = neurochip.Classifier(), f"{len(series):,} series"
    yield Feature("Classifier.fit", size, None, lambda: model.fit(series, labels))
    yield Feature("Classifier.predict", size, None, lambda: model.predict(series))
    yield Feature("Classifier.partial_fit", size, None, lambda: model.partial_fit(series, labels))


def _classifier(data: str, size: str) -> Iterator[Feature]:
    yield Feature(
        f"design classifier, {data}",
        size,
        f"design classifier {data} -o {data}.toml",
        lambda: design(neurochip.Examples.read(data)),
    )
    yield from _lessons(data, size, data, data, None)


def _lessons(
    name: str, size: str, designed: str, data: str, state: str | None
) -> Iterator[Feature]:
    """The chip that was designed at the usual size serves both, so only the data grow."""
    spec, saved = f"../x1/{designed}.toml", f"{data}.state"
    state = state and f"../x1/{state}"
    yield Feature(
        f"learn, {name}",
        size,
        f"learn {spec} {data} --passes 3 --save {saved}",
        lambda: neurochip.open(spec).learn(data, passes=3),
    )
    yield Feature(
        f"classify, {name}",
        size,
        f"classify {spec} {data} --state {state or saved}",
        lambda: neurochip.open(spec, state=state or saved).classify(data).summary(),
    )


def _stream(scale: int) -> Iterator[Feature]:
    write_readings(Path("stream.csv"), wave(rows := 50_000 * scale, scale))
    yield Feature(
        "design monitor, a stream",
        f"{rows:,} rows",
        "design monitor stream.csv --column value -o stream.toml",
        lambda: design_monitor("stream.csv", column="value"),
    )
    yield Feature(
        "watch",
        f"{rows:,} rows",
        "watch ../x1/stream.toml stream.csv",
        lambda: neurochip.open("../x1/stream.toml").watch("stream.csv"),
    )


def _logs(scale: int) -> Iterator[Feature]:
    """The same sessions as lines of tokens, and interleaved as a table and as messages."""
    lines = walks(2000 * scale, 18, scale)
    write_lines(Path("tokens.txt"), lines)
    events = sorted((k + at, k, e) for k, line in enumerate(lines) for at, e in enumerate(line))
    rows = (f"{time},s{session},{event}\n" for time, session, event in events)
    Path("log.csv").write_text("time,session,event\n" + "".join(rows))
    letters = str.maketrans("0123456789", "ghijklmnop")
    Path("raw.log").write_text("".join(
        f"2024-05-01 {time // 3600:02}:{time // 60 % 60:02}:{time % 60:02} INFO request={session} "
        f"{event.translate(letters)} took {time * session % 997} ms\n"
        for time, session, event in events
    ))  # fmt: skip
    for data in "tokens.txt", "log.csv", "raw.log":
        size, spec = f"{len(events):,} events", f"../x1/{data}.toml"
        yield Feature(
            f"design monitor, {data}",
            size,
            f"design monitor {data} -o {data}.toml",
            partial(design_monitor, data),
        )
        yield from _learn_and_detect(data, size, spec, data)


def _melody(scale: int) -> Iterator[Feature]:
    voice, tune = Voice(harmonics=(1, 0.5)), [0, 4, 7, 9, 7, 5, 4, 2, 0, 11] * 10 * scale
    sound = play(tune, voice, np.random.default_rng(scale))
    soundfile.write("tune.wav", sound, voice.rate)
    shutil.copy(EXAMPLES / "melody/chip.toml", "melody.toml")
    yield from _learn_and_detect("melody", f"{len(tune):,} notes", "melody.toml", "tune.wav")


def _learn_and_detect(name: str, size: str, spec: str, data: str) -> Iterator[Feature]:
    yield Feature(
        f"learn, {name}",
        size,
        f"learn {spec} {data} --save {data}.state",
        lambda: neurochip.open(spec).learn_all(Path(data)),
    )
    yield Feature(
        f"detect, {name}",
        size,
        f"detect {spec} {data} --state {data}.state",
        lambda: neurochip.open(spec, state=f"{data}.state").detect(Path(data)),
    )


def _control(scale: int) -> Iterator[Feature]:
    Path("plant.py").write_text(_PLANT.format(sensors=2 * scale))
    yield Feature(
        "design controller",
        f"{2 * scale} sensors",
        "design controller plant.py:Plant -o plant.toml",
        lambda: design_controller("plant.py:Plant"),
    )
    Path("pole.toml").write_text(design_controller("CartPole-v1").text)
    yield Feature(
        "control, forming",
        f"{10_000 * scale:,} steps of CartPole",
        f"control pole.toml --steps {10_000 * scale}",
        lambda: neurochip.open("pole.toml").control(10_000 * scale),
    )


GROUPS = _sound, _pictures, _series, _stream, _logs, _melody, _control

if __name__ == "__main__":
    main(figures)
