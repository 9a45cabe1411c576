"""The gate at work in a run: what it checks before the first step, at each step, at each evaluation and at export."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from deplot_ft.console import log
from deplot_ft.data.collator import Collator
from deplot_ft.data.dataset import ChartDataset
from deplot_ft.data.records import Records
from deplot_ft.errors import BadInput, BadRecord
from deplot_ft.files import atomic_folder
from deplot_ft.judging import invariants, thresholds
from deplot_ft.judging.evidence import Evidence
from deplot_ft.judging.findings import Finding, GateClosed, Judgement, shortened
from deplot_ft.judging.gate import Reading, judge_in_run
from deplot_ft.judging.settings import tokenizer_findings
from deplot_ft.model.folder import ModelFolder
from deplot_ft.model.loss import TokenLoss
from deplot_ft.training.learner import Learner
from deplot_ft.training.state import RunState, ranking
from deplot_ft.training.step import StepStats

SAMPLES_SHOWN, ROWS_SHOWN, COLUMN_WIDTH = 2, 6, 48
SUSPECTS_NAMED = 8


class Watch:
    def __init__(self, learner: Learner, validation: Records, state: RunState) -> None:
        self.learner, self.validation, self.state = learner, validation, state
        self.inputs, self.world, self.config = learner.inputs, learner.world, learner.inputs.config
        self.evidence: Evidence | None = None
        self.judgement: Judgement | None = None
        self._warned: set[str] = set()
        self._explained: set[str] = set()
        self._skipped: set[str] = set()

    def enforce(self, findings: Sequence[Finding], always: bool = False) -> None:
        """Raises if one is fatal, unless the user only wants warnings."""
        fatal = [finding for finding in findings if finding.fatal]
        if fatal and (always or self.config.gate == "stop"):
            lines = "\n".join(f"  {finding}" for finding in fatal)
            error = GateClosed(f"The verdict at step {self.state.step:,} is broken.\n{lines}", tuple(findings))
            error.shared = True
            raise error
        for finding in fatal:
            if finding.code not in self._warned:
                self._warned.add(finding.code)
                log.warning(f"broken, but going on because of --gate warn: {finding}")

    def before_training(self, sample: Records) -> None:
        findings = self.world.on_main(lambda: self._check_pipeline(sample.sample(thresholds.SAMPLES_CHECKED, 0)))
        self.enforce(findings)
        for finding in findings:
            if not finding.fatal:
                log.warning(str(finding))

    def _check_pipeline(self, records: Records) -> list[Finding]:
        learner, codec = self.learner, self.inputs.codec
        dataset = ChartDataset(records, codec, self.inputs.recipe, self.config.transform, self.config.seed)
        samples = [dataset.sample(index, 0) for index in range(len(records))]
        names = [sample.name for sample in samples]
        targets = [records[index].references()[0].to_text() for index in range(len(records))]
        images = [records[index].load_image() for index in range(len(records))]
        # A crop of the patches serves as well, and spares the encoder's time.
        small = replace(samples[0], patches=samples[0].patches[:64])
        return tokenizer_findings(self.inputs.base) + (
            invariants.check_labels(Collator()(samples), names, targets, codec)
            or invariants.check_images(samples, images)
            or invariants.check_head(learner.model)
            or invariants.check_decoder(TokenLoss(learner.model), learner.runner(), small, codec)
        )

    def check_pairing(self, sample: Records) -> None:
        """Separate validation data can be sound while the training data is mispaired."""
        probe = self.evidence and self.evidence.probe
        if self.config.val_data is None or not probe or not probe.image_helps or probe.gain < thresholds.CLEAR_GAIN:
            return
        on_training = self.learner.examiner().probe(sample.sample(thresholds.SAMPLES_CHECKED, 0))
        if len(on_training.own) >= thresholds.MIN_PROBES and not on_training.image_helps:
            evidence = (
                f"The right image saves {probe.gain:.0%} of the loss on --val-data, but not on --data. {on_training}"
            )
            log.warning(str(Finding("mispaired", evidence)))

    def after_step(self, stats: StepStats) -> None:
        state, schedule = self.state, self.inputs.schedule
        planned = [index for index, _ in schedule.global_batch(state.step)]
        self.enforce(invariants.check_step(planned, stats.indices, stats.grad_norms))
        if schedule.epoch(state.step) != schedule.epoch(state.step - 1):
            state.skipped_this_epoch, self._skipped = 0, set()
        # --weights may bring one record round many times.
        state.skipped_this_epoch += len(set(stats.skipped) - self._skipped)
        self._skipped.update(stats.skipped)
        for message in stats.skipped:
            log.warning(f"Step {state.step:,} skips a record: {message}")
        if not stats.is_finite:
            self._note_non_finite(stats)

    def require_few_skipped(self, stats: StepStats) -> None:
        count, share = self.state.skipped_this_epoch, self.config.max_bad_share
        if stats.skipped and count > share * len(self.inputs.training):
            error = BadInput(
                f"{count:,} records of this epoch are unusable, more than --max-bad-share {share:g} allows. The last: "
                f"{stats.skipped[-1]} `deplot-ft check` lists them all. Mend them and pass --resume."
            )
            error.shared = True
            raise error

    def _note_non_finite(self, stats: StepStats) -> None:
        state, suspects = self.state, ", ".join(stats.suspects[:SUSPECTS_NAMED])
        recent = [step for step in state.non_finite_steps if step > state.step - thresholds.NON_FINITE_WINDOW]
        state.non_finite_steps = [*recent, state.step]
        log.warning(f"Step {state.step:,} was not applied: its loss or gradient is not finite. Samples: {suspects}")
        if len(state.non_finite_steps) >= min(thresholds.NON_FINITE_STEPS, self.inputs.schedule.total_steps):
            steps = ", ".join(map(str, state.non_finite_steps))
            evidence = f"Steps {steps} were not finite; none reached the weights. The last one's samples: {suspects}."
            self.enforce([Finding("non_finite", evidence, fatal=True)], always=True)

    def evaluate(self, is_last: bool) -> tuple[Evidence, Judgement]:
        """Judges the model and notes the reading. Whoever has logged the verdict then enforces it."""
        state = self.state
        diverged = invariants.check_weights_agree(self.learner.model, self.world)
        try:
            evidence = self.learner.examiner().examine(self.validation, self.config.metric)
        except BadRecord:  # One has gone bad since the start.
            self.validation = self.inputs.usable_validation(self.world)
            evidence = self.learner.examiner().examine(self.validation, self.config.metric)
        judgement, reading = judge_in_run(evidence, state.step, state.history, is_last)
        if self.config.overfit and is_last and not self.has_memorised(evidence):
            wrong = next(outcome for outcome in evidence.outcomes if outcome.scores["exact_match"] < 100)
            share = (
                f"Only {evidence.scores['exact_match']:.0f}% of the samples came back exactly; {wrong.name} did not."
            )
            diverged.append(Finding("overfit_failed", share, wrong.text, fatal=True))
        if diverged:
            judgement = Judgement("broken", [*diverged, *judgement.findings])
        elif self.config.overfit and self.has_memorised(evidence):
            judgement = Judgement("pass")
        state.history.append(reading)
        self.evidence, self.judgement = evidence, judgement

        log.info(f"step {state.step:,}  {evidence.summary()}  verdict: {judgement.verdict}")
        log.info("\n".join([*(f"  {line}" for line in evidence.source_summaries()), side_by_side(evidence)]))
        for finding in judgement.findings:
            if not finding.fatal:  # In full the first time, since a young model keeps its findings for a while.
                log.info(
                    f"  [{finding.code}] {finding.evidence}" if finding.code in self._explained else f"  {finding}"
                )
                self._explained.add(finding.code)
        return evidence, judgement

    def has_memorised(self, evidence: Evidence) -> bool:
        return math.isclose(evidence.scores["exact_match"], 100)

    def beats(self, folder: Path) -> bool:
        """Compared with the folder itself, which may be ahead of the checkpoint that this run resumed from."""
        stored = stored_reading(folder)
        return stored is None or ranking(self.state.history[-1]) > ranking(stored)

    def export(self, folder: Path, verify: bool) -> None:
        """For the main process. A folder that fails its check never replaces the one before it."""
        evidence, judgement, learner = self.evidence, self.judgement, self.learner
        assert evidence and judgement
        evaluation = {
            "val_count": len(evidence.outcomes),
            "scores": evidence.scores,
            **evidence.source_scores(),
            "verdict": judgement.verdict,
            "reading": asdict(self.state.history[-1]),
        }
        with atomic_folder(folder) as scratch:
            learner.save(scratch, self.state.step, evaluation)
            if verify:
                image = self.validation[0].load_image()
                self.enforce(
                    invariants.check_export(scratch, learner.runner(), self.inputs.codec, self.inputs.recipe, image)
                )


def stored_reading(folder: Path) -> Reading | None:
    return Reading(**ModelFolder.open(folder).provenance["reading"]) if folder.exists() else None


def side_by_side(evidence: Evidence) -> str:
    """The same few charts each time, so that progress shows."""
    lines = []
    firsts = [part.outcomes[0] for part in evidence.by_source.values()]
    for outcome in firsts or evidence.outcomes[:SAMPLES_SHOWN]:
        left = [f"{outcome.name}: reference", *str(outcome.reference).split("\n")[:ROWS_SHOWN]]
        right = ["prediction", *str(outcome.prediction).split("\n")[:ROWS_SHOWN]]
        width = min(max(map(cell_len, left)), COLUMN_WIDTH)
        for expected, written in zip_longest(left, right, fillvalue=""):
            line = f"    {set_cell_size(expected, width)}  │  {shortened(written, COLUMN_WIDTH)}"
            lines.append("".join(char if char.isprintable() else "?" for char in line))
    return "\n".join(lines)
