"""`run`, `construct`, `prune` and `analyse`: the commands for networks."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plural import count
from neurochip.cli import options
from neurochip.cli.options import FILE, FOLDER, finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.network.chip import NetworkChip

_ticks_option = click.option(
    "--ticks",
    type=click.IntRange(0, options.MAX_TICKS),
    help="Run exactly this many ticks, cutting INPUT or adding silence.  "
    "[default: until the last pulse has left every window]",
)


@click.command()
@options.spec_argument
@click.argument("input_path", metavar="INPUT", type=FILE)
@_ticks_option
@options.learn_option
@click.option(
    "--summary",
    is_flag=True,
    help="Print a row for each output: neuron,spikes,first_tick,last_tick.",
)
@options.state_option
@options.save_option
@options.engine_option
@options.port_option
@options.json_option(
    "spikes (each with tick and neuron), ticks and totals; or, with --summary, ticks and neurons"
)
def run(
    spec_path: Path,
    input_path: Path,
    ticks: int | None,
    learn: bool,
    summary: bool,
    state: Path | None,
    save: Path | None,
    engine: str,
    port: str | None,
    as_json: bool,
) -> None:
    """Run a network and print its spikes as CSV.

    INPUT is a CSV file of events (tick,input), of a raster (a column for each input) or of
    measurements; a .npy raster; a .wav sound; or a .txt text. With an [encoder], it is what that
    reads.

    It prints tick,neuron, sorted by tick and then by output. A pattern that ends at tick t is
    answered at t + 1. Ticks start from 0 in every run.
    """
    spec = load_spec(spec_path, "network")
    from neurochip.kinds.network.listing import Listing

    film = neurochip.read_film(input_path, spec)  # A fault shows before anything is printed.
    with neurochip.open(spec, engine, state=state, port=port) as chip:
        blocks = chip.play(input_path if spec.encoder else film, ticks=ticks, learn=learn)
        listing = Listing(blocks, chip.network.output_names)
        whole = listing.json() if as_json else listing.csv()
        options.show(listing.summary(as_json) if summary else whole)
        if save:
            chip.save(save)


def _leak_period(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    if text != "auto" and not text.isdecimal():
        raise click.BadParameter("must be a number of ticks, 0 for no forgetting, or auto")
    return text if text == "auto" else int(text)


@click.command()
@click.argument("films", metavar="DATA...", type=FILE, nargs=-1, required=True)
@options.spec_output_option
@click.option(
    "--budget", default=256, help="The most neurons. The patterns that explain most come first."
)
@click.option(
    "--inputs", "inputs_path", type=FILE, help="Read DATA as this spec does. It needs no neurons."
)
@click.option("--name", default="constructed", help="The chip's name.")
@click.option("--span", type=int, help="The longest pattern in ticks.  [default: 32; sound: 20 ms]")
@click.option("--max-synapses", default=8, help="The most pulses in a pattern.")
@click.option("--max-stretch", default=5, help="The widest window. Jitter of j ticks needs 2j + 1.")
@click.option("--train-at", default=8, help="How often a pattern must occur to be learned.")
@click.option(
    "--leak-period",
    default="0",
    metavar="TICKS|auto",
    callback=_leak_period,
    help="The period of forgetting. 0 is never; auto is four times the rarest pattern's interval.",
)
@options.save_option
@options.json_option("spec, state and neurons")
def construct(
    films: tuple[Path, ...],
    output: Path,
    inputs_path: Path | None,
    save: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Write a network for the patterns that recur in your data.

    Each file of DATA is as INPUT in `run`. A pattern that stands out from chance gets a neuron.
    """
    outputs.check_distinct([output, save])
    outputs.check([output], settings["name"], kind="spec")
    outputs.check([save], settings["name"], kind="state")
    from neurochip.kinds.network.constructor.inference import inputs_in

    chip = neurochip.construct(
        *films, inputs=inputs_in(inputs_path) if inputs_path else None, **settings
    )
    _keep(chip, output, save, as_json, count(len(chip.counts), "neuron"))


@click.command()
@options.spec_argument
@click.argument("films", metavar="[INPUT]...", type=FILE, nargs=-1)
@options.spec_output_option
@options.state_option
@options.save_option
@options.json_option("spec, state and neurons")
def prune(
    spec_path: Path,
    films: tuple[Path, ...],
    output: Path,
    state: Path | None,
    save: Path | None,
    as_json: bool,
) -> None:
    """Write a network without its untrained neurons.

    It starts from --state, and first trains on each INPUT.
    """
    spec = load_spec(spec_path, "network")
    if not (films or state):
        raise InputError("nothing has trained yet; give an INPUT to train on, or --state")
    outputs.check([output], spec.name, kind="spec")

    chip = neurochip.open(spec, state=state)
    chip.train(*films)
    pruned = neurochip.prune(chip)
    _keep(pruned, output, save, as_json, f"{len(pruned.counts):,} of {len(chip.counts):,} neurons")


def _keep(chip: "NetworkChip", output: Path, save: Path | None, as_json: bool, size: str) -> None:
    neurochip.write_spec(chip.spec, output)
    if save:
        chip.save(save, force=True)  # Checked already, and for `prune` against the whole network.
    result = {"spec": output, "state": save, "neurons": len(chip.counts)}
    state = (
        f"Wrote {save}, its trained state"
        if save
        else "It starts untrained. To keep what it has learned here, add --save FILE"
    )
    finish(as_json, result, f"Wrote {output} with {size}\n{state}")


@click.command()
@options.spec_argument
@click.argument("input_path", metavar="[INPUT]", type=FILE, required=False)
@options.report_option("the table and every figure")
@options.writes("--figures", "folder", type=FOLDER, help="Write each figure here as a PNG.")
@click.option(
    "--neuron", "neurons", multiple=True, help="Show this neuron, with its timing; may be repeated."
)
@click.option(
    "--noise",
    type=click.FloatRange(0, 1),
    help="Predict when noise alone trains a neuron, at this chance of a pulse per input and tick.",
)
@_ticks_option
@options.learn_option
@options.state_option
@options.json_option(
    "ticks, trained, spikes, files and neurons, each with name, trained_at, count, spikes and "
    "pattern. --noise adds ticks_to_false_image, to the whole and to each neuron"
)
def analyse(
    spec_path: Path,
    input_path: Path | None,
    report: Path | None,
    folder: Path | None,
    neurons: tuple[str, ...],
    as_json: bool,
    **settings: Any,
) -> None:
    """Say which neurons train, when, and what each stands for."""
    spec = load_spec(spec_path, "network")
    names = ["patterns", "graph"]
    if input_path:
        names += ["training", "counts", "raster", "timing-1"]
    figures = [folder / f"{name}.png" for name in names] if folder else []
    outputs.check([report, *figures], spec.name)

    analysis = neurochip.analyse(spec, input_path, **settings)
    files: dict[Path, str | bytes] = {report: analysis.report(neurons)} if report else {}
    if folder:
        for name, figure in analysis.figures(neurons).items():
            files[folder / f"{name}.png"] = figure.drawn("png")
    outputs.write_all(files, spec.name)
    written = list(files)
    result = analysis.summary() | {
        "files": written,
        "neurons": as_json and analysis.neurons(neurons),
    }
    finish(
        as_json, result, "\n".join([analysis.text(neurons), *(f"Wrote {path}" for path in written)])
    )
