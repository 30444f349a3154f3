"""Small FPGA cores that learn on the chip with integers alone.

Names are imported on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurochip.analysis.analysis import analyse
    from neurochip.analysis.false_images import false_images
    from neurochip.chip import open
    from neurochip.chip_spec.errors import CheckFailed, InputError, NeurochipError, ToolError
    from neurochip.chip_spec.loading import load, parse
    from neurochip.chip_spec.network import templates
    from neurochip.chip_spec.spec import Spec
    from neurochip.exploration.sweep import explore
    from neurochip.flow.component import component
    from neurochip.flow.estimate import estimate
    from neurochip.flow.verilog import write_verilog
    from neurochip.formats.examples import Examples
    from neurochip.formats.reading import read_film
    from neurochip.formats.writing import write_spec
    from neurochip.kinds.classifier.estimator import Classifier
    from neurochip.kinds.network.constructor.construct import construct
    from neurochip.kinds.network.constructor.pruning import prune
    from neurochip.sim.cosim import cosimulate

__all__ = [
    "CheckFailed",
    "Classifier",
    "Examples",
    "InputError",
    "NeurochipError",
    "Spec",
    "ToolError",
    "analyse",
    "component",
    "construct",
    "cosimulate",
    "estimate",
    "explore",
    "false_images",
    "load",
    "open",
    "parse",
    "prune",
    "read_film",
    "templates",
    "write_spec",
    "write_verilog",
]

_HOMES = {
    "chip": ["open"],
    "exploration.sweep": ["explore"],
    "flow.component": ["component"],
    "flow.estimate": ["estimate"],
    "flow.verilog": ["write_verilog"],
    "chip_spec.errors": ["CheckFailed", "InputError", "NeurochipError", "ToolError"],
    "chip_spec.spec": ["Spec"],
    "chip_spec.loading": ["load", "parse"],
    "chip_spec.network": ["templates"],
    "analysis.analysis": ["analyse"],
    "kinds.network.constructor.construct": ["construct"],
    "analysis.false_images": ["false_images"],
    "kinds.network.constructor.pruning": ["prune"],
    "kinds.classifier.estimator": ["Classifier"],
    "formats.examples": ["Examples"],
    "formats.reading": ["read_film"],
    "formats.writing": ["write_spec"],
    "sim.cosim": ["cosimulate"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
