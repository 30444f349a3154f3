"""The one call that designs either kind of monitor."""

from pathlib import Path
from typing import Any

from neurochip.chip_spec.errors import InputError
from neurochip.formats.sources import kind_of
from neurochip.kinds.alarm.design import sequences, streams
from neurochip.kinds.alarm.design.draft import Draft
from neurochip.toolchain.devices import DEFAULT_DEVICE, device_named


def design_monitor(
    data: Path | str,
    *,
    column: str | None = None,
    limits: tuple[float, float] | None = None,
    false_alarms: float | None = None,
    device: str = DEFAULT_DEVICE,
    seed: int = 0,
    name: str = "monitor",
    **reading: str | None,
) -> Draft:
    """A blank `spec` and its `text`: for the numbers in a `column` or a .npy file, or else for
    sequences of events. `reading` is a log's `session`, `event` and `pattern`."""
    device, numeric = device_named(device).name, column is not None or kind_of(data) == "array"
    if numeric and any(reading.values()):
        raise InputError("--column reads numbers; --session, --event and --pattern read events")
    if limits and not numeric:
        raise InputError("--range needs --column, which names the numbers that it is the range of")
    if false_alarms is not None and not 0 < false_alarms < 1:
        raise InputError(f"the rate of false alarms is {false_alarms}; it must be between 0 and 1")
    head = f"A monitor that fits the {device}. It starts blank:\n\n"
    if numeric:
        head += "  neurochip watch SPEC STREAM.csv --report watch.html"
    else:
        head += "  neurochip learn SPEC NORMAL --save STATE\n"
        head += "  neurochip detect SPEC FILE --state STATE"
    draft = Draft({"name": name} | ({"seed": seed} if seed else {}), {"": head})
    if numeric:
        options: dict[str, Any] = {"column": column, "limits": limits}
        return streams.design(draft, data, device, false_alarms=false_alarms, **options)
    return sequences.design(draft, Path(data), device, false_alarms=false_alarms, **reading)
