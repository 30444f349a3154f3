"""`design classifier` and `classify`."""

from pathlib import Path

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.cli import options
from neurochip.cli.design import design_options
from neurochip.cli.options import finish, load_spec


@click.command()
@click.argument("data", type=click.Path(path_type=Path))
@design_options
@options.json_option("spec, device, encoder, neurons, classes and examples")
def classifier(
    data: Path, output: Path, name: str | None, device: str, seed: int, as_json: bool
) -> None:
    """Write a spec for labelled examples.

    DATA is a folder with a subfolder for each class, holding sound files, pictures or CSV files;
    or an .npz file with x and y.
    """
    name = name or "classifier"
    outputs.check([output], name, kind="spec", inputs=[data])
    from neurochip.kinds.classifier.design import design

    examples = neurochip.Examples.read(data)
    found = design(examples, device, seed, name)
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
@options.input_argument
@options.state_option
@options.report_option("the confusions and the mistakes")
@options.engine_option
@options.port_option
@options.json_option(
    "accuracy (null without labels), unsure, classes, confusion, report and examples, each "
    "with name, label, predicted, lead and unsure"
)
def classify(
    spec_path: Path,
    file: Path,
    state: Path | None,
    report: Path | None,
    engine: str,
    port: str | None,
    as_json: bool,
) -> None:
    """Name each example, and count how many are right.

    INPUT is labelled examples, as DATA in `design classifier`; or one file or a folder of files,
    with no labels.
    """
    spec = load_spec(spec_path, "classifier")
    options.need_state(state, port)
    outputs.check([report], spec.name)

    examples = neurochip.Examples.read(file)
    with neurochip.open(spec, engine, state=state, port=port) as chip:
        verdicts = chip.classify(examples, progress=True)
    if report:
        verdicts.report().save(report)
    result = verdicts.summary() | {"report": report} if as_json else {}
    finish(as_json, result, "" if as_json else str(verdicts) + f"\nWrote {report}" * bool(report))
