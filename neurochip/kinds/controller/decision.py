"""One result of a controller by name, and why its action was chosen."""

from dataclasses import dataclass

from neurochip.chip_spec.controller.base import Reason
from neurochip.chip_spec.controller.spec import ControllerSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.chain import ModelChain
from neurochip.kinds.controller.knowledge import NOTHING, KnowledgeBase

_SHOWN_STATEMENTS = 3
REASONS = [reason.name.lower() for reason in Reason]


@dataclass(frozen=True)
class Decision:
    """Apply `output` to the plant. `reason` is held, weighed, random, law or ended."""

    output: int
    action: str
    reason: str
    quality: float
    images: tuple[str, ...]
    why: str | None = None

    @classmethod
    def of(cls, stage: Stage[ControllerSpec], result: Words, why: str | None = None) -> "Decision":
        controller, names = stage.table, stage.sources
        seen = dict.fromkeys(result["images"][0].tolist())
        return cls(
            output=int(result["output"][0]),
            action=list(controller.actions)[result["action"][0]],
            reason=REASONS[result["reason"][0]],
            quality=int(result["quality"][0]) / controller.weight_scale,
            images=tuple(names[image] for image in seen if image < len(names)),
            why=why,
        )


def explain(spec: Spec, model: ModelChain, word: Words, result: Words) -> str:
    """The reasons for the `result` that `model` has just given to `word`."""
    decision = Decision.of(spec.stage(ControllerSpec), result)
    action, knowledge = decision.action, KnowledgeBase(spec, model.state())
    lines = [
        f"Recognised {image}: {knowledge.meaning(image)}".removesuffix(": ")
        for image in decision.images or [NOTHING]
    ]
    lines.append(f"The quality of this state is {decision.quality:.4g}.")
    verdicts = {
        "held": f"The images have not changed, so {action} is held.",
        "ended": "The episode is over, so nothing is chosen.",
        "law": f"The known law acts here: {action}.",
        "random": f"Exploring: {action} was drawn at random.",
    }
    if decision.reason in verdicts:
        return "\n".join([*lines, verdicts[decision.reason]])

    weighed, learn = int(result["weighed"][0]), bool(word["learn"][0])
    scratch = model.stages["controller"].scratch
    order, promises = scratch.order[:weighed].tolist(), scratch.promises[:weighed].tolist()
    totals = [sum(column) for column in zip(*promises, strict=True)]
    if weighed < len(decision.images):
        lines.append(f"That left time to weigh the heaviest {weighed} of them.")
    tied = " (a tie, broken at random)" if totals.count(max(totals)) > 1 else ""
    lines.append(f"Chose {action}, which promises most{tied}.")
    for index in sorted(range(len(totals)), key=lambda index: -totals[index]):
        name, mean = knowledge.actions[index], totals[index] / weighed
        if learn or knowledge.tries[order, index].all():
            lines.append(f"  {name} promises {mean / knowledge.controller.weight_scale:.5g}:")
        else:
            lines.append(f"  {name} is avoided while learning is off:")
        for image in order:
            lines += [f"    {line}" for line in _evidence(knowledge, image, index, learn)]
    return "\n".join(lines)


def _evidence(knowledge: KnowledgeBase, image: int, action: int, learn: bool) -> list[str]:
    subject = f"under {knowledge.images[image]}, {knowledge.actions[action]}"
    tries = knowledge.tries[image, action]
    if tries < (knowledge.controller.reliable if learn else 1):
        hope = ", too few to rely on, so it counts as promising" if learn else ""
        return [f"{subject} has had {tries} tries{hope}"]
    statements = knowledge.about(image, action)
    weights = knowledge.weights
    lines = [
        f"{statement} (weight {weights[knowledge.images.index(statement.other)]:.4g})"
        for statement in statements[:_SHOWN_STATEMENTS]
    ]
    return [*lines, f"{subject} gains {knowledge.mean_gain(image, action):.3g} on average"]
