"""The Verilog file that users get."""

from pathlib import Path

from neurochip.chip_spec import outputs
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.files import PathLike
from neurochip.chip_spec.spec import Spec
from neurochip.golden_model.state_file import state_of
from neurochip.toolchain.export import export_top


def write_verilog(
    spec: Spec, folder: PathLike, *, state: State | PathLike | None = None, force: bool = False
) -> Path:
    """Write `folder/NAME.v`, with the learned part of `state`, or of that state file, built in."""
    path = Path(folder) / f"{spec.name}.v"
    outputs.check([path], spec.name, force=force)
    verilog = export_top(spec, state=state_of(state, spec))
    return outputs.write(path, verilog.text, spec.name, force=force)
