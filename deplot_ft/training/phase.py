"""A run is a list of phases: teaching a script, fine-tuning, or one after the other. The loop runs any of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from deplot_ft.data.records import Records
from deplot_ft.evaluation.evidence import INVENTED
from deplot_ft.settings.config import Language, TrainConfig
from deplot_ft.settings.defaults import defaults_for
from deplot_ft.support.console import plural
from deplot_ft.synth.languages import name_of
from deplot_ft.teaching.recipe import REHEARSAL, WHOLE_CHART_COST, Budget, TeachingRecipe, mean_cost
from deplot_ft.training.order import Epochs
from deplot_ft.training.schedule import Schedule, Stage

OVERFIT_STEPS, OVERFIT_EVALUATION_GAP = 500, 32
WARMUP_SHARE, LONGEST_DEFAULT_WARMUP, FINAL_LR_SHARE = 0.05, 1000, 0.1
FIRST_EVALUATION, FIRST_EVALUATION_IF_REHEARSING, LONGEST_EVALUATION_GAP = 16, 64, 2048
STEP_COST = 0.4  # For each sample: what a step costs whatever it holds, in blocks of text.
MEMORY_ADVICE = (
    "Lower --micro-batch, which leaves the result as it is. If it is 1 already, pass --gradient-checkpointing"
)


@dataclass(frozen=True)
class Phase:
    name: Literal["teaching", "tuning"]
    schedule: Schedule
    summary: str
    data: list[dict[str, Any]]
    """What it trains on, for the model card."""
    samples_per_chart: float
    """How many of its samples take the memory of one whole chart."""
    memory_advice: str
    languages: tuple[Language, ...] = ()
    """Those that the model reads once it ends."""
    warmup_steps: int = 0
    lora: int | None = None
    patience: int | None = None
    if_broken: Mapping[str, Any] = field(default_factory=dict)
    """The settings to change for another try."""

    @property
    def train_count(self) -> int:
        return sum(source["count"] for source in self.data)


def teaching_phase(
    config: TrainConfig, languages: tuple[Language, ...], budget: Budget, recipe: TeachingRecipe
) -> Phase:
    steps, batch_size = budget.steps, budget.batch_size
    bounds = pairwise([0, *(round(stage.until * steps) for stage in recipe.stages)])
    mixes = [recipe.mix(stage, batch_size) for stage in recipe.stages]
    costs = [mean_cost(mix, recipe.unthinned(batch_size)) for mix in mixes]
    stages = tuple(
        Stage(range(after + 1, last + 1), mix, STEP_COST + cost)
        for (after, last), mix, cost in zip(bounds, mixes, costs, strict=True)
    )
    # Until the last stage the model has seen few charts, so earlier evaluations would show little.
    extra = frozenset({steps} if config.eval_every else {stages[-1].steps.start - 1, steps} - {0})
    gap = config.eval_every or LONGEST_EVALUATION_GAP
    # Each tensor has its own learning rate, so the log shows the share of the peak.
    gaps = gap, extra, config.save_every, config.log_every
    schedule = Schedule(stages, None, batch_size, 1, recipe.lr_share, *gaps, recipe.uses(batch_size))
    count = steps * batch_size
    return Phase(
        "teaching",
        schedule,
        f"teaching {' and '.join(map(name_of, languages))} with {plural(count, 'synthetic sample')}",
        [{"name": f"{INVENTED}{code}", "count": count // len(languages), "is_invented": True} for code in languages],
        WHOLE_CHART_COST / max(costs),
        f"{MEMORY_ADVICE}.",
        languages,
        if_broken={"seed": config.seed + 1},
    )


def tuning_phase(
    config: TrainConfig, sources: Mapping[str, Records], after: int = 0, rehearsed: tuple[Language, ...] = ()
) -> Phase:
    sizes = tuple(map(len, sources.values()))
    defaults = defaults_for(sum(sizes), bool(rehearsed))
    weights = config.weights if len(sizes) > 1 else ()
    epochs = Epochs(sizes, weights, config.batch_size or defaults.batch_size, config.seed)
    if config.steps is None and config.epochs is None:
        steps = OVERFIT_STEPS if config.overfit else defaults.epochs * epochs.steps
    else:
        by_epochs = config.epochs and math.ceil(round(config.epochs * epochs.steps, 12))
        steps = int(min(filter(None, (config.steps, by_epochs))))
    warmup = config.warmup_steps
    if warmup is None:
        warmup = min(math.ceil(WARMUP_SHARE * steps), LONGEST_DEFAULT_WARMUP)
    gap = config.eval_every or (OVERFIT_EVALUATION_GAP if config.overfit else LONGEST_EVALUATION_GAP)
    # A run that will break usually does so early.
    first = FIRST_EVALUATION_IF_REHEARSING if rehearsed else FIRST_EVALUATION
    early = () if config.eval_every else (n for n in range(first, min(gap, steps)) if n.bit_count() == 1)
    schedule = Schedule(
        (Stage(range(after + 1, after + steps + 1), REHEARSAL),),
        epochs,
        math.ceil(defaults.synthetic_per_chart * epochs.batch_size),
        config.lr,
        partial(_warm_cosine, warmup),
        gap,
        frozenset(after + step for step in (*early, steps)),
        config.save_every,
        config.log_every,
    )
    rehearsed_charts = schedule.synthetic_count * mean_cost(REHEARSAL, 0) / WHOLE_CHART_COST
    rehearsal = f" while it rehearses {', '.join(map(name_of, rehearsed))} and English" if rehearsed else ""
    return Phase(
        "tuning",
        schedule,
        f"training on {plural(sum(sizes), 'chart')}{rehearsal}",
        [{"name": Path(name).name, "count": len(part)} for name, part in sources.items()],
        3 if defaults.thins_charts else schedule.batch_size / (epochs.batch_size + rehearsed_charts),
        f"{MEMORY_ADVICE}, --optimizer adafactor, --lora 16 or --freeze encoder.",
        warmup_steps=warmup,
        lora=config.lora,
        patience=config.patience,
        if_broken={"lr": f"{min(config.lr / 10, TrainConfig.lr):g}"},
    )


def _warm_cosine(warmup: int, step: int, steps: int) -> float:
    """The share of the peak: up in a line, then down to FINAL_LR_SHARE along half a cosine."""
    if step <= warmup:
        return step / warmup
    return FINAL_LR_SHARE + (1 - FINAL_LR_SHARE) * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
