"""Small sweeps that several test files share."""

import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

import neurochip

EXAMPLES = Path(neurochip.__file__).parent / "examples"
VERSE = 'name = "verse"\n[automaton]\nalphabet = "abcdr"\ndelays = 3\n'
PAIR = """name = "pair"
[network]
inputs = ["a", "b"]
neurons = [{ template = "succession", name = "ab", over = ["a", "b"], within = 1, train_at = 0 }]
"""
QUICK = "--method", "quick", "--json"


def write(name, text):
    Path(name).write_text(text)
    return name


def verse():
    return write("chip.toml", VERSE), write("input.txt", "abracadabra" * 20)


def example(name):
    return Path(shutil.copytree(EXAMPLES / name, name)) / "chip.toml"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return found


@contextmanager
def running(command, **options):
    """A process that is killed, with all that it started, when the block ends."""
    with psutil.Popen(command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [*process.children(recursive=True), process]:
                    member.kill()
