"""A forming controller on any engine."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from neurochip.chip_spec.engine import Words
from neurochip.golden_model.chain import ModelChain
from neurochip.kinds.controller.chip import AnyControllerChip
from neurochip.kinds.controller.decision import REASONS, Decision
from neurochip.kinds.controller.forming.knowledge import Image, Images
from neurochip.kinds.controller.run import Run

if TYPE_CHECKING:
    from neurochip.html import Page

_SHOWN_IMAGES = 5


class FormingChip(AnyControllerChip):
    """Forms images from what recurs, and learns what each promises for each action.

    Its results do not list the images, so a `Decision` has them only when it is asked `why`.
    """

    def knowledge(self) -> Images:
        """The images that have formed."""
        return Images(self.spec, self.engine.state())

    def report(self, run: Run) -> "Page":
        """An HTML page: the learning curve, the control law, and the images as they formed."""
        from neurochip.html import render
        from neurochip.kinds.controller.figures import formation_curve
        from neurochip.kinds.controller.report import MOST_ROWS, run_parts

        images, grids = self.knowledge(), self.controller.grids
        return render(
            "kinds/controller/forming/report.html",
            self.spec.name,
            **run_parts(self.spec, self.shadow(), run),
            controller=self.controller,
            formed=len(images),
            formation=formation_curve(run, self.controller.places) if run.formed else None,
            grids=[
                [
                    number,
                    " × ".join(f"{n} ({b})" for n, b in g.bands.items()),
                    g.cells,
                    g.rows,
                    count,
                ]
                for number, (g, count) in enumerate(zip(grids, images.by_grid(), strict=True))
            ],
            images=[
                [image.meaning, image.grid, image.strength, image.favours, *image.promises.values()]
                for image in islice(images, MOST_ROWS)
            ],
        )

    def _decision(self, result: Words) -> Decision:
        return Decision(
            output=int(result["output"][0]),
            action=list(self.controller.actions)[result["action"][0]],
            reason=REASONS[result["reason"][0]],
            quality=int(result["quality"][0]) / self.controller.reward_scale,
            images=(),
        )

    def _explain(self, model: ModelChain, word: Words) -> Decision:
        [levels] = model.stages["encoder"].process(word)["levels"].tolist()
        images = Images(self.spec, model.state()).recognised(levels)  # Before it learns.
        decision = self._decision(model.process(word))
        lines = [
            f"Recognised {len(images)} images in {len(self.controller.grids)} grids.",
            f"The quality of this state is {decision.quality:.4g}.",
            *self._reasons(decision, images),
        ]
        return replace(decision, images=tuple(i.meaning for i in images), why="\n".join(lines))

    def _reasons(self, decision: Decision, images: list[Image]) -> list[str]:
        if decision.reason == "ended":
            return ["The episode is over, so nothing is chosen."]
        if decision.reason == "random":
            return [f"Exploring: {decision.action} was drawn at random."]
        chosen, hope = decision.action, self.controller.hope_promise / self.controller.reward_scale
        totals = {a: hope + sum(i.promises[a] for i in images) for a in self.controller.actions}
        rival = max((action for action in totals if action != chosen), key=totals.__getitem__)
        tied = " (a tie, broken at random)" if totals[rival] == totals[chosen] else ""
        lines = [f"Chose {chosen}, which promises most{tied}."]
        for action in sorted(totals, key=lambda action: -totals[action]):
            lines.append(f"  {action} promises {totals[action]:.5g}")
        leads = [(i.promises[chosen] - i.promises[rival], i.meaning) for i in images]
        leads.sort(key=lambda lead: -abs(lead[0]))
        if leads:
            lines.append(f"What each image adds to its lead over {rival}:")
        lines += [f"  {lead:+.3g} under {meaning}" for lead, meaning in leads[:_SHOWN_IMAGES]]
        if rest := leads[_SHOWN_IMAGES:]:
            lines.append(f"  {sum(lead for lead, _ in rest):+.3g} under the other {len(rest)}")
        return lines
