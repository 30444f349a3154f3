"""`design classifier` and `classify`."""

from pathlib import Path

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.cli import options
from neurochip.cli.design import design, design_options
from neurochip.cli.options import FILE, finish, load_spec

_data_argument = click.argument("data", type=click.Path(path_type=Path))


@design.command()
@_data_argument
@design_options
def classifier(
    data: Path, output: Path, name: str | None, device: str, seed: int, as_json: bool
) -> None:
    """Write a spec for labelled examples.

    DATA is a folder with a subfolder for each class, holding sound files, pictures or CSV files;
    or an .npz file with x and y.
    """
    name = name or "classifier"
    outputs.check([output], name, kind="spec", inputs=[data])
    from neurochip.kinds.classifier.design import design as design_for

    examples = neurochip.Examples.read(data)
    found = design_for(examples, device, seed, name)
    outputs.write(output, found.text, name, kind="spec")
    encoder, network, _ = (stage.table for stage in found.spec.stages)
    neurons, classes = len(network.neurons), examples.classes
    text = (
        f"Wrote {output} for the {device}: a {encoder.type} encoder, {neurons:,} neurons and "
        f"{len(classes):,} classes\nIt is blank; next: neurochip learn {output} {data} --save STATE"
    )
    result = {"spec": output, "device": device, "encoder": encoder.type, "neurons": neurons}
    finish(as_json, result | {"classes": classes, "examples": len(examples)}, text)


@click.command()
@options.spec_argument
@_data_argument
@options.state_option
@options.writes("--report", type=FILE, help="Write an HTML report, with the mistakes, here.")
@options.engine_option
@options.port_option
@options.json_option
def classify(
    spec_path: Path,
    data: Path,
    state: Path | None,
    report: Path | None,
    engine: str,
    port: str | None,
    as_json: bool,
) -> None:
    """Name each example, and count how many are right.

    DATA is labelled examples, as for `design classifier`; or one file or a folder of files, with
    no labels.
    """
    spec = load_spec(spec_path, "classifier")
    if not (state or port):
        raise InputError("the chip starts blank; give the --state that `neurochip learn` saved")
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: the report's name must end in .html")
    outputs.check([report], spec.name)

    examples = neurochip.Examples.read(data)
    with neurochip.open(spec, engine, state=state, port=port) as chip:
        verdicts = chip.classify(examples, progress=True)
    if report:
        verdicts.report().save(report)
    result = verdicts.summary() | {"report": report} if as_json else {}
    finish(as_json, result, "" if as_json else str(verdicts) + f"\nWrote {report}" * bool(report))
