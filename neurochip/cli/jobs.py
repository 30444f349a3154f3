"""Every command, by job. A command's module is imported only when the command is asked for."""

from collections import UserDict
from importlib import import_module
from typing import Any

import click

JOBS = {
    "Start": [
        ("new", "new", "List the examples, or copy one"),
        ("design", "design", "Write a spec for your own data or task"),
        ("construct", "network", "Write a network for the patterns in your data"),
    ],
    "Train and run": [
        ("learn", "learn", "Learn a text, a log, a recording or labelled examples"),
        ("run", "network", "Print a network's spikes"),
        ("classify", "classifier", "Name each example"),
        ("recall", "automaton", "Replay what follows a cue"),
        ("predict", "automaton", "Predict each symbol of a sequence"),
        ("detect", "automaton", "Flag unfamiliar sequences"),
        ("watch", "monitor", "Flag unfamiliar rows in a stream of numbers"),
        ("control", "controller", "Run a controller in its environment"),
    ],
    "Inspect and tune": [
        ("analyse", "network", "Show what a network's neurons learn"),
        ("prune", "network", "Drop a network's untrained neurons"),
        ("size", "size", "Say what an automaton holds, or find a large enough one"),
        ("explore", "explore", "Sweep a spec's keys for quality against cost"),
    ],
    "Make and check hardware": [
        ("build", "build", "Do the next three, and add a datasheet"),
        ("verilog", "hardware", "Write the Verilog"),
        ("cosim", "hardware", "Compare the Verilog with the golden model"),
        ("estimate", "hardware", "Say what it costs on an FPGA"),
        ("prove", "prove", "Prove its safety properties and its latency"),
    ],
    "Put it on a board": [
        ("bitstream", "board", "Build a bitstream"),
        ("board", "board", "Check a board, and load, erase or save its state"),
        ("virtual-board", "board", "Simulate a board"),
        ("image", "board", "Convert a state to or from a memory image for firmware"),
    ],
}
"""Each command's name, its module here, and its line in `--help`."""


class Commands(UserDict[str, Any]):
    """A group's commands by name. The name of a module here may stand in for one that it holds."""

    def __getitem__(self, name: str) -> Any:
        found = self.data[name]
        if isinstance(found, str):
            return getattr(import_module(f"{__package__}.{found}"), name.replace("-", "_"))
        return found


class ByJob(click.Group):
    def __init__(self, **settings: Any) -> None:
        homes = {name: module for rows in JOBS.values() for name, module, _ in rows}
        super().__init__(commands=Commands(homes), **settings)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, rows in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, _, summary in rows])
