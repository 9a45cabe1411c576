"""Runs a model over labelled charts, on every process, and collects the evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from torch import Tensor

from deplot_ft.config import Metric
from deplot_ft.console import progress
from deplot_ft.data.codec import Codec
from deplot_ft.data.patches import to_patches
from deplot_ft.data.records import Records
from deplot_ft.judging import thresholds
from deplot_ft.judging.evidence import Evidence, Outcome, SwapProbe
from deplot_ft.model.generation import Runner
from deplot_ft.model.world import World
from deplot_ft.recipe import Recipe


@dataclass(frozen=True)
class Examiner:
    runner: Runner
    codec: Codec
    recipe: Recipe
    world: World
    encode: Callable[[Tensor], Tensor] | None = None
    """Replaces the runner's encoder with a cache."""
    checkpoint: Callable[[], None] = lambda: None
    """Called often; raises to cut the work short."""

    def examine(self, records: Records, metric: Metric | None = None) -> Evidence:
        targets = self.world.together(lambda: self._probe_targets(records))
        losses: dict[int, tuple[float, float]] = {}

        def my_outcomes() -> list[Outcome]:
            mine = self.world.my_share(len(records))
            images = (self._encode_and_probe(records, index, targets, losses) for index in mine)
            outcomes = []
            with progress("Reading charts", len(mine)) as bar:
                for position, written in self.runner.generate(images, self.recipe.max_tokens, self.checkpoint):
                    record = records[mine[position]]
                    text, table = self.codec.decode(written.tokens), written.to_table(self.codec)
                    outcomes.append(Outcome.of(mine[position], record, text, table, metric))
                    bar.advance()
            return outcomes

        outcomes = [outcome for part in self.world.gather(self.world.together(my_outcomes)) for outcome in part]
        return Evidence(sorted(outcomes, key=lambda outcome: outcome.name), self._gather_probe(losses))

    def probe(self, records: Records) -> SwapProbe:
        """The swap probe alone, without generating."""
        targets = self.world.together(lambda: self._probe_targets(records))
        losses: dict[int, tuple[float, float]] = {}

        def probe_mine() -> None:
            for index in list(targets)[self.world.rank :: self.world.size]:
                self._encode_and_probe(records, index, targets, losses)

        self.world.together(probe_mine)
        return self._gather_probe(losses)

    def _probe_targets(self, records: Records) -> dict[int, tuple[list[int], list[int]]]:
        """For each probed chart its own target and the next chart's. Equal targets would hide a swap."""
        count = min(max(len(records) // 2, thresholds.MIN_PROBES), thresholds.MAX_PROBES)
        first_with: dict[tuple[int, ...], int] = {}
        # Several sources lie end to end, and each must have its share.
        stride = math.ceil(len(records) / count) if records[0].source else 1
        candidates = (index for first in range(stride) for index in range(first, len(records), stride))
        for index in islice(candidates, 8 * count):
            target = self.codec.encode(records[index].references()[0].to_text())[: thresholds.PROBE_TOKENS]
            first_with.setdefault(tuple(target), index)
            if len(first_with) == count:
                break
        targets = list(map(list, sorted(first_with, key=first_with.__getitem__)))
        pairs = zip(targets, targets[1:] + targets[:1], strict=True)
        return dict(zip(sorted(first_with.values()), pairs, strict=True))

    def _encode_and_probe(
        self,
        records: Records,
        index: int,
        targets: dict[int, tuple[list[int], list[int]]],
        losses: dict[int, tuple[float, float]],
    ) -> Tensor:
        self.checkpoint()
        record = records[index]
        patches = to_patches(record.load_image(), self.recipe, record.prompt, record.name)
        image = (self.encode or self.runner.encode)(patches)
        if index in targets:
            own, other = (-sum(row) / len(row) for row in self.runner.log_probs(image, targets[index]))
            losses[index] = (own, other)
        return image

    def _gather_probe(self, mine: dict[int, tuple[float, float]]) -> SwapProbe:
        own, of_next = zip(
            *(pair for _, pair in sorted(i for part in self.world.gather(mine) for i in part.items())), strict=True
        )
        return SwapProbe(own, of_next[-1:] + of_next[:-1])  # A target's swapped loss came from the chart before it.
