"""The training loop."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from deplot_ft.data.records import Records
from deplot_ft.evaluation import thresholds
from deplot_ft.evaluation.findings import GateClosed
from deplot_ft.evaluation.trends import evaluations_since_peak
from deplot_ft.runtime.memory import return_freed_memory
from deplot_ft.runtime.signals import Interrupted
from deplot_ft.support.console import log, progress
from deplot_ft.support.errors import BadInput
from deplot_ft.support.files import atomic_folder
from deplot_ft.training import exports
from deplot_ft.training.context import TrainingContext
from deplot_ft.training.gate import Gate
from deplot_ft.training.objective import Objective
from deplot_ft.training.plan import make_plan
from deplot_ft.training.result import TrainResult
from deplot_ft.training.run_folder import RunFolder
from deplot_ft.training.run_log import RunLog
from deplot_ft.training.saver import Saver
from deplot_ft.training.split import ValidationSet
from deplot_ft.training.state import RunState
from deplot_ft.training.step import Stepper
from deplot_ft.training.timings import Timings
from deplot_ft.training.validator import Validation, Validator


class Trainer:
    """Runs one phase of a run."""

    def __init__(
        self,
        context: TrainingContext,
        objective: Objective,
        validation: ValidationSet,
        folder: RunFolder,
        state: RunState,
    ) -> None:
        self.context, self.objective, self.folder, self.state = context, objective, folder, state
        self.config, self.schedule = context.setup.config, context.phase.schedule
        self.world, self.stop = context.world, context.stop
        self.timings = Timings(context, objective, state.step, len(validation))
        self.stepper = Stepper(context, objective, state)
        self.validator = Validator(context, objective, validation, state, self.timings)
        self.gate = Gate(context, objective, state)
        self.log = RunLog(context.setup, context.phase, self.world, folder, state)
        self.saver = Saver(self.log, self.timings)

    def train(self) -> None:
        for step in self.steps():
            with self.timings.timing_step(step):
                stats = self.stepper.step(step)
                self.log.step(stats)
                self.gate.check_step(stats)
            if self.schedule.evaluates_at(step):
                self.evaluate()
            if self.saver.is_due():
                self.saver.save(wait=self.world.device.type != "cuda")
            self.saver.check()

    def run(self, sample: Records | None) -> TrainResult | None:
        """`sample` is some training records, in a run that starts afresh. Gives None if another phase follows."""
        try:
            self.stepper.announce()
            self.begin(sample)
            with closing(self.stepper):
                self.train()
            if self.schedule.end == self.context.setup.last_step:
                return self.finish()
            self.hand_over()
            return None
        except Interrupted as reason:
            self.objective.optimizer.discard_gradients()
            self.saver.save()
            log.info(f"Stopped at step {self.state.step:,} ({reason}). Pass --resume to go on.")
            return self.result("stopped")
        except BadInput as error:  # Too many bad records. The weights are sound.
            if error.shared and self.state.skipped_this_epoch:
                self.saver.save()
            raise
        except GateClosed as error:
            raise self.close_for_good(error) from None
        finally:
            self.saver.close()
            self.log.trackers.finish()

    def begin(self, sample: Records | None) -> None:
        self.timings.note_start()
        is_due = self.schedule.evaluates_at(self.state.step) and not self.state.is_evaluated
        if is_due or self.log.write(lambda: not self.folder.best.exists() or self.validator.have_targets_changed()):
            self.evaluate()
        if sample and self.validator.last:
            with self.timings.timing("once"):
                self.gate.check_pairing(sample, self.validator.last.evidence.probe)

    def steps(self) -> Iterator[int]:
        state, schedule, is_planned = self.state, self.schedule, False
        with progress("step", schedule.end, state.step, lambda: self.timings.left(state.step).total) as bar:
            while not self.is_done():
                if self.config.stop_after is not None and state.step >= self.config.stop_after:
                    raise Interrupted("--stop-after")
                self.world.together(self.stop.check)
                yield state.step + 1
                bar.advance(detail=str(self.stepper.last), announce=schedule.logs_at(state.step))
                if not is_planned and self.world.gather(self.timings.is_measured or self.is_done())[0]:
                    self.announce_plan()
                    is_planned = True

    def announce_plan(self) -> None:
        self.saver.check(wait=True)  # It adds up the folder's files.
        plan = make_plan(self.timings, self.folder.path)
        log.info(str(plan))
        for finding in plan.findings:
            if finding.fatal and not self.is_done():
                raise BadInput(f"{finding} Then pass --resume.").on_every_rank()

    def evaluate(self) -> None:
        return_freed_memory()
        validation, best = self.validator.validate(), self.folder.best
        self.log.validation(validation)
        try:
            self.gate.enforce(validation.judgement.findings)
            references, changed = self.state.references, validation.targets_changed
            self.log.write(lambda: exports.set_aside_if_scored_otherwise(best, references, changed))
            first = self.first_competing_step(validation)
            if self.log.write(lambda: exports.should_replace_best(best, validation.summary, first)):
                self.export(best, verify=self.state.step == 0)
        finally:  # Last, so that it can say which step best/ holds.
            with self.timings.timing("report"):
                self.log.report(validation)

    def first_competing_step(self, validation: Validation) -> int:
        """Training on the user's charts usually helps with them, and a few of them cannot show otherwise."""
        is_few = len(validation.evidence.outcomes) < thresholds.MIN_DISTINCT_REFERENCES
        has_collapsed = any(finding.code == "score_collapsed" for finding in validation.judgement.findings)
        start = self.schedule.start
        return start + 1 if is_few and self.schedule.epochs and self.state.step > start and not has_collapsed else 0

    def export(self, folder: Path, verify: bool) -> None:
        """A folder that fails its check never replaces the one before it."""

        def write() -> None:
            with self.timings.timing("export"), atomic_folder(folder) as scratch:
                return_freed_memory()
                self.validator.save(scratch)
                if verify:
                    with self.timings.timing("verify"):
                        self.gate.enforce(self.validator.check_saved(scratch))

        self.saver.check(wait=True)  # The disk may not hold both at once.
        self.log.write(write)

    def is_done(self) -> bool:
        state, last = self.state, self.validator.last
        if state.step >= self.schedule.end:
            return True
        if self.config.overfit:
            return bool(state.step and last and last.evidence.is_exact)
        patience, since = self.validator.patience
        return patience is not None and state.is_evaluated and evaluations_since_peak(state.history, since) >= patience

    def hand_over(self) -> None:
        self.end_with(self.folder.taught)
        log.info(f"Step {self.state.step:,} ends a phase. Its model is kept in {self.folder.taught}")

    def end_with(self, model_folder: Path) -> None:
        if self.validator.last is None:  # Resumed from a checkpoint of the very last step.
            self.gate.enforce(self.validator.validate().judgement.findings)
        self.saver.save()  # With the optimizer's state, the run can be extended.
        self.export(model_folder, verify=True)

    def finish(self) -> TrainResult:
        self.end_with(self.folder.final)
        result = self.result("finished")
        self.log.write(lambda: self.folder.update(result=result.to_json()))
        if self.world.ranks.local_rank == 0:
            shutil.rmtree(self.folder.encoder_cache, ignore_errors=True)
        assert self.validator.last
        early = "" if result.step == self.schedule.end else " early"
        log.info(
            f"Finished{early} at step {result.step:,}, verdict {result.verdict}. "
            f"{self.validator.last.evidence.score_name} went from {result.initial_score:.1f} to "
            f"{result.final_score:.1f}; the best, {result.best_score:.1f} at step {result.best_step:,}, is in "
            f"{result.best}"
        )
        return result

    def close_for_good(self, error: GateClosed) -> GateClosed:
        best = self.folder.best
        kept = f"The best model so far is kept in {best}. " if self.log.write(best.exists) else ""
        restart = self.context.setup.restart_command(self.folder, self.context.phase)
        message = f"{error}\n{kept}To start again:\n  {restart}"
        result = {"status": "broken", "message": message, "findings": [each.to_json() for each in error.findings]}
        self.log.write(lambda: self.folder.update(result=result))
        error.args = (message,)
        return error

    def result(self, status: Literal["finished", "stopped"]) -> TrainResult:
        history, last = self.state.history, self.validator.last
        best = self.log.write(lambda: exports.stored_summary(self.folder.best))
        return TrainResult(
            Path(self.config.out).expanduser(),
            status,
            self.state.step,
            history[0].score if history else None,
            history[-1].score if history else None,
            best.score if best else None,
            best.step if best else None,
            last.judgement.verdict if last else None,
            tuple(last.judgement.findings) if last else (),
        )
