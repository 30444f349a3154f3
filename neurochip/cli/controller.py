"""`design controller`, and `control`: the adaptive controller in its environment."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import neurochip
from neurochip.chip_spec import outputs
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plural import count
from neurochip.cli import options
from neurochip.cli.design import design_options
from neurochip.cli.options import finish, load_spec

if TYPE_CHECKING:
    from neurochip.kinds.controller.knowledge import Statement
    from neurochip.kinds.controller.run import Run

_MEAN_OVER = 20


@click.command()
@click.argument("task")
@design_options
@click.option(
    "--levels",
    type=click.IntRange(2, 16),
    default=3,
    help="How many values a continuous action takes, evenly from bound to bound.",
)
@options.json_option("spec, device and the sizes that it chose")
def controller(
    task: str, output: Path, name: str | None, device: str, seed: int, levels: int, as_json: bool
) -> None:
    """Write a spec for a plant, after probing it with random actions.

    TASK is a Gymnasium id, your own FILE.py:CLASS, pilot, or a .toml file with an [environment].
    The probe takes 3,000 steps, so use a simulation, or a plant that can stand that.
    """
    name = name or "controller"
    outputs.check([output], name, kind="spec", inputs=[Path(task.rpartition(":")[0] or task)])
    from neurochip.kinds.controller.forming.design import design_controller

    found = design_controller(task, device=device, seed=seed, name=name, levels=levels)
    outputs.write(output, found.text, name, kind="spec")
    own = "" if found.spec.plant.names_a_plant else f" --environment {task}"
    text = (
        f"Wrote {output} for the {device}: {found.summary}.\n"
        f"It is blank; next: neurochip control {output}{own} --steps 50000 --save STATE"
    )
    finish(as_json, {"spec": output, "device": device} | found.facts, text)


@click.command()
@options.spec_argument
@click.option(
    "--steps",
    type=click.IntRange(1, options.MAX_TICKS),
    default=20_000,
    help="How many steps of the environment to run.",
)
@click.option(
    "--seed", type=click.IntRange(0), help="Seeds the environment.  [default: the spec's]"
)
@click.option("--environment", "own", metavar="FILE.py:CLASS", help="Run your own environment.")
@options.learn_option
@click.option(
    "--why",
    type=click.IntRange(0),
    metavar="STEP",
    help="Explain the first decision from this step on.  [default: one of the last]",
)
@click.option(
    "--statements",
    type=click.IntRange(0),
    default=5,
    help="How many of the surest things that it knows to print.",
)
@options.report_option("the learning curve, the control law and what it knows")
@options.engine_option
@options.port_option
@options.state_option
@options.save_option
@options.json_option(
    "episodes (each with end_step and return), steps, open_return (of the unfinished episode), "
    "crowded_steps, formed (each with step and images), statements, why, report and state"
)
def control(
    spec_path: Path,
    steps: int,
    seed: int | None,
    own: str | None,
    learn: bool,
    why: int | None,
    statements: int,
    report: Path | None,
    engine: str,
    port: str | None,
    state: Path | None,
    save: Path | None,
    as_json: bool,
) -> None:
    """Run a controller in its environment, learning as it acts.

    Each run starts a new episode.
    """
    spec = load_spec(spec_path, "controller")
    if why is not None and why >= steps:
        raise InputError(f"--why {why} must be less than --steps {steps}")
    outputs.check([report], spec.name)
    from tqdm import tqdm

    from neurochip.sim.environments.own import load_class

    environment = load_class(own) if own else None
    with (
        neurochip.open(spec, engine, state=state, port=port) as chip,
        tqdm(total=steps, unit=" steps", disable=None, leave=False, delay=1) as bar,
    ):

        def progress(run: "Run") -> None:
            if (mean := run.mean_return(_MEAN_OVER)) is not None:
                bar.set_postfix_str(f"mean return {mean:.4g}", refresh=False)
            bar.update(run.steps - bar.n)

        why = max(steps - chip.controller.longest_hold - 1, 0) if why is None else why
        run = chip.control(
            steps, seed=seed, environment=environment, learn=learn, why=why, progress=progress
        )
        if save:
            chip.save(save)
        if report:
            chip.report(run).save(report)
        surest = chip.knowledge().surest(statements) if statements else []
    written = {"report": report, "state": save}
    text = _describe(run, surest) + [f"Wrote {path}" for path in written.values() if path]
    finish(as_json, _fields(run, surest) | written, "\n".join(text))


def _fields(run: "Run", surest: "list[Statement]") -> dict[str, Any]:
    return {
        "steps": run.steps,
        "episodes": [{"end_step": end, "return": total} for end, total in run.episodes],
        "open_return": run.open_return,
        "crowded_steps": run.crowded_steps,
        "formed": [{"step": step, "images": images} for step, images in run.formed],
        "statements": [asdict(statement) for statement in surest],
        "why": run.why and {"step": run.why_step, "text": run.why},
    }


def _describe(run: "Run", surest: "list[Statement]") -> list[str]:
    steps, episodes = count(run.steps, "step"), count(len(run.episodes), "episode")
    if not run.episodes:
        lines = [f"{steps}, {run.open_return:.6g} of reward; no episode has ended."]
    else:
        lines = [f"{steps}, {episodes}.", "  to step  mean return"]
        parts: dict[int, list[float]] = {}
        for end, total in run.episodes:
            parts.setdefault(-(-end * 10 // run.steps), []).append(total)
        for tenth, totals in parts.items():
            lines.append(f"{tenth * run.steps // 10:>9,}  {sum(totals) / len(totals):>11.5g}")
    if run.formed:
        lines.append(f"{run.formed[-1][1]:,} images have formed.")
    if surest:
        lines += ["", "The surest statements:", *(f"  {statement}" for statement in surest)]
    if run.why:
        lines += ["", f"The decision after step {run.why_step:,}:", run.why]
    return lines
