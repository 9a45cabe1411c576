"""What an evaluation saw: each chart's outcome, and the figures over all of them. Knows nothing of models."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deplot_ft import metrics
from deplot_ft.config import Metric
from deplot_ft.data.records import Record
from deplot_ft.judging import thresholds
from deplot_ft.judging.symptoms import scripts_in, symptoms
from deplot_ft.tables import Table


@dataclass(frozen=True)
class Outcome:
    index: int
    name: str
    reference: Table
    text: str
    prediction: Table
    scores: dict[str, float]
    source: str = ""

    @classmethod
    def of(cls, index: int, record: Record, text: str, prediction: Table, metric: Metric | None) -> "Outcome":
        references = record.references()
        scores = metrics.score(references, prediction)
        if metric:
            scores["custom"] = max(float(metric(reference, prediction)) for reference in references)
        return cls(index, record.name, references[0], text, prediction, scores, record.source)


@dataclass(frozen=True)
class SwapProbe:
    """The mean loss of each probed target, with its own image and with another chart's."""

    own: Sequence[float]
    swapped: Sequence[float]

    @property
    def own_loss(self) -> float:
        return sum(self.own) / len(self.own)

    @property
    def swapped_loss(self) -> float:
        return sum(self.swapped) / len(self.swapped)

    @property
    def gain(self) -> float:
        return 1 - self.own_loss / self.swapped_loss if self.swapped_loss else 0.0

    @property
    def image_helps(self) -> bool:
        if len(self.own) < 2 or not self.gain >= thresholds.MIN_IMAGE_GAIN:
            return False
        savings = [swapped - own for own, swapped in zip(self.own, self.swapped, strict=True)]
        standard_error = statistics.stdev(savings) / math.sqrt(len(savings))
        return statistics.mean(savings) >= thresholds.MIN_IMAGE_GAIN_T * standard_error

    def __str__(self) -> str:
        return f"The loss is {self.own_loss:.3f} with the right images and {self.swapped_loss:.3f} with swapped ones."


@dataclass(frozen=True)
class Evidence:
    outcomes: Sequence[Outcome] = field(repr=False)
    probe: SwapProbe | None = None

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each metric's mean over the charts that it suits."""
        names = dict.fromkeys(name for outcome in self.outcomes for name in outcome.scores)
        return {name: statistics.fmean(o.scores[name] for o in self.outcomes if name in o.scores) for name in names}

    @cached_property
    def by_source(self) -> dict[str, "Evidence"]:
        """Empty where the charts are from one source."""
        names = dict.fromkeys(outcome.source for outcome in self.outcomes if outcome.source)
        return {name: Evidence([outcome for outcome in self.outcomes if outcome.source == name]) for name in names}

    def source_scores(self) -> dict[str, Any]:
        """The `sources` key of an evaluation's JSON, if there are several."""
        each = {name: {"count": len(part.outcomes), **part.scores} for name, part in self.by_source.items()}
        return {"sources": each} if each else {}

    def source_summaries(self) -> list[str]:
        return [f"{name}: {part.summary()}" for name, part in self.by_source.items()]

    @property
    def score(self) -> float:
        return self.scores["score"]

    @property
    def is_exact(self) -> bool:
        return math.isclose(self.scores["exact_match"], 100)

    @property
    def score_name(self) -> str:
        return "RMS-F1" if "anls" not in self.scores else "ANLS" if "rms_f1" not in self.scores else "score"

    @cached_property
    def interval(self) -> tuple[float, float]:
        return bootstrap_interval([outcome.scores["score"] for outcome in self.outcomes])

    @cached_property
    def distinct_references(self) -> int:
        return len({outcome.reference for outcome in self.outcomes})

    @cached_property
    def symptoms(self) -> list[list[str]]:
        """For each outcome."""
        scripts = scripts_in(str(outcome.reference) for outcome in self.outcomes)
        return [symptoms(o.text, o.prediction, o.reference, scripts) for o in self.outcomes]

    def summary(self) -> str:
        low, high = self.interval
        shown = (
            ("rnss", "RNSS"),
            ("relaxed_accuracy", "relaxed accuracy"),
            ("exact_match", "exact"),
            ("custom", "custom"),
        )
        others = "".join(f"  {label} {self.scores[name]:.1f}" for name, label in shown if name in self.scores)
        return f"{self.score_name} {self.score:.1f} ({low:.1f} to {high:.1f}){others}"


def bootstrap_interval(values: Sequence[float]) -> tuple[float, float]:
    """Where the mean would lie on other charts like these. Seeded, so equal inputs give equal answers."""
    array, generator = np.asarray(values, float), np.random.default_rng(0)
    means = [array[generator.integers(len(array), size=len(array))].mean() for _ in range(thresholds.BOOTSTRAP_ROUNDS)]
    tail = (1 - thresholds.CONFIDENCE) / 2
    low, high = np.quantile(means, [tail, 1 - tail])
    return float(low), float(high)
