"""The training loop."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from accelerate.utils import patch_environment
from safetensors import SafetensorError

from deplot_ft.config import TrainConfig
from deplot_ft.console import Progress, log, plural, progress
from deplot_ft.errors import BadInput, BrokenRun
from deplot_ft.judging.findings import GateClosed
from deplot_ft.judging.report import write_evaluation_report
from deplot_ft.training.batches import MicroBatch, MicroBatchSampler, make_loader, weightless_batch
from deplot_ft.training.checkpoints import Checkpoints
from deplot_ft.training.result import TrainResult
from deplot_ft.training.run_folder import RunFolder
from deplot_ft.training.state import ranking
from deplot_ft.training.step import Stepper, StepStats, make_accelerator
from deplot_ft.training.stop import Interrupted
from deplot_ft.training.trackers import Trackers
from deplot_ft.training.watch import Watch, side_by_side, stored_reading

T = TypeVar("T")


class Loop:
    def __init__(self, watch: Watch, folder: RunFolder) -> None:
        self.watch, self.folder, self.checkpoints = watch, folder, Checkpoints(folder.checkpoints)
        self.learner, self.state, self.world, self.config = watch.learner, watch.state, watch.world, watch.config
        learner, inputs = self.learner, watch.inputs
        self.schedule, self.stop = inputs.schedule, learner.stop

        self.sampler = MicroBatchSampler(self.schedule, self.state.step + 1, self.world.size, learner.micro_batch())
        accelerator = make_accelerator(self.world)
        loader = make_loader(learner.dataset, self.sampler, self.world, self.config.workers)
        # Given no device ids, DDP leaves each batch on the CPU, where the loss wants to look at it first.
        with patch_environment(ACCELERATE_BYPASS_DEVICE_MAP="true"):
            # The model is in place. Accelerate's move to "cpu:0" would copy it, away from the views of its new rows.
            prepared, self.loader = accelerator.prepare(learner.loss, loader, device_placement=[False, False])
        self.stepper = Stepper(accelerator, prepared, learner.optimizer, self.world, self.stop)
        self.stepper.settle(weightless_batch(inputs.recipe))
        split = (
            plural(self.world.size, "process", "processes"),
            f"up to {plural(self.sampler.micro_batch, 'sample')}",
            plural(self.sampler.rounds(self.config.batch_size), "pass", "passes"),
        )
        length = f"{plural(self.schedule.total_steps, 'step')}, {self.schedule.steps_per_epoch:,} an epoch"
        log.info(f"A batch of {self.config.batch_size} is {' × '.join(split)}, in {learner.precision}; {length}")

        names = self.config.tracker if self.world.is_main else ()
        self.trackers = Trackers(names, folder.path, inputs.settings(), self.state.step + self.state.is_evaluated)
        self.last_save, self.saved_step = time.monotonic(), self.state.step

    def run(self, after_first_evaluation: Callable[[], None]) -> TrainResult:
        try:
            if self.schedule.evaluates_at(self.state.step) and not self.state.is_evaluated:
                self.evaluate()
                after_first_evaluation()
            self.train()
            return self.finish()
        except Interrupted as reason:
            self.learner.optimizer.discard_gradients()
            self.save()
            log.info(f"Stopped at step {self.state.step:,} ({reason}). Pass --resume to go on.")
            return self.result("stopped")
        except BadInput as error:  # Too many bad records. The weights are sound.
            if error.shared:
                self.save()
            raise
        except GateClosed as error:
            raise self.close_for_good(error) from None
        finally:
            self.trackers.finish()

    def train(self) -> None:
        state, schedule = self.state, self.schedule
        batches = (batch for batch in self.loader)  # Closing it ends the loader's workers, also after an error.
        with progress("step", schedule.total_steps, state.step) as bar, closing(batches):
            while not self.is_done():
                if self.config.stop_after is not None and state.step >= self.config.stop_after:
                    raise Interrupted("--stop-after")
                self.world.together(self.stop.check)
                self.take_step(batches, bar)
                if schedule.evaluates_at(state.step):
                    self.evaluate()
                if self.is_save_due():
                    self.save()

    def take_step(self, batches: Iterator[MicroBatch], bar: Progress) -> None:
        step, started = self.state.step + 1, time.monotonic()
        rounds = self.sampler.rounds(len(self.schedule.global_batch(step)))
        self.learner.model.train()
        stats = self.stepper.step(
            islice(batches, rounds), rounds, self.schedule.rate_share(step), [self.config.seed, step]
        )
        self.state.step = step

        speed = len(stats.indices) / (time.monotonic() - started)
        bar.advance(detail=f"loss {stats.loss:.4f}  {speed:.3g} samples/s", announce=self.schedule.logs_at(step))
        if self.schedule.logs_at(step) or stats.skipped or not stats.is_finite:
            self.record(self.step_row(stats, speed))
        self.watch.after_step(stats)
        self.watch.require_few_skipped(stats)

    def step_row(self, stats: StepStats, speed: float) -> dict[str, Any]:
        step = self.state.step
        return {
            "step": step,
            "loss": stats.loss,
            "lr": self.config.lr * self.schedule.rate_share(step),
            "grad_norm": stats.grad_norms[0],
            "epoch": self.schedule.epoch(step),
            "samples": len(stats.indices),
            "tokens": stats.tokens,
            "samples_per_second": speed,
            **({"skipped": stats.skipped} if stats.skipped else {}),
        }

    def evaluate(self) -> None:
        step = self.state.step
        evidence, judgement = self.watch.evaluate(is_last=step == self.schedule.total_steps)
        reading = self.state.history[-1]
        probe = {"val_loss": reading.loss, "image_gain": reading.gain}
        findings = [finding.to_json() for finding in judgement.findings]
        scores = {**evidence.scores, **evidence.source_scores()}
        self.record({"step": step, **scores, **probe, "verdict": judgement.verdict, "findings": findings})
        self.trackers.samples(step, side_by_side(evidence))
        self.write(self.write_report)
        self.watch.enforce(judgement.findings)
        if self.write(lambda: self.watch.beats(self.folder.best)):
            self.write(lambda: self.watch.export(self.folder.best, verify=step == 0))

    def is_done(self) -> bool:
        state, config = self.state, self.config
        if state.step >= self.schedule.total_steps:
            return True
        if config.overfit:
            return bool(state.step and self.watch.evidence and self.watch.has_memorised(self.watch.evidence))
        if config.patience is None:
            return False
        # By the score alone; the loss decides only while the score has yet to move.
        has_moved = len({reading.merit for reading in state.history}) > 1 or state.best.merit > 0
        peak = max(state.history, key=lambda reading: reading.merit) if has_moved else state.best
        return state.is_evaluated and sum(reading.step > peak.step for reading in state.history) >= config.patience

    def is_save_due(self) -> bool:
        state = self.state
        ranked = sorted((reading for reading in state.history if reading.step), key=ranking, reverse=True)
        is_among_best = any(reading.step == state.step for reading in ranked[: self.config.keep_best])
        is_late = time.monotonic() - self.last_save >= 60 * self.config.save_minutes
        asked = self.schedule.saves_at(state.step) or state.step == self.config.stop_after
        return asked or is_among_best or self.world.gather(is_late)[0]  # One clock decides for all.

    def save(self) -> None:
        def write_checkpoint() -> None:
            self.state.log_bytes = self.folder.flushed_log_length()
            write_model = lambda path: self.learner.save(path, self.state.step)  # noqa: E731
            self.checkpoints.save(self.state, write_model, self.learner.state_files())
            self.checkpoints.prune(self.state, self.config.keep_last, self.config.keep_best)

        if self.state.step != self.saved_step:
            started = time.monotonic()
            self.write(write_checkpoint)
            self.last_save, self.saved_step = time.monotonic(), self.state.step
            log.info(f"Saved {self.checkpoints.path(self.state.step)} in {self.last_save - started:.1f} s")

    def finish(self) -> TrainResult:
        if self.watch.evidence is None:  # Resumed from a checkpoint of the very last step.
            self.state.history.pop()
            self.watch.enforce(self.watch.evaluate(is_last=self.state.step == self.schedule.total_steps)[1].findings)
        self.write(lambda: self.watch.export(self.folder.final, verify=True))
        result = self.result("finished")
        self.write(lambda: self.folder.end(result.to_json()))
        if self.world.place.local_rank == 0:
            shutil.rmtree(self.folder.encoder_cache, ignore_errors=True)
        assert self.watch.evidence
        early = "" if result.step == self.schedule.total_steps else " early"
        log.info(
            f"Finished{early} at step {result.step:,}, verdict {result.verdict}. "
            f"{self.watch.evidence.score_name} went from "
            f"{result.initial_score:.1f} to {result.final_score:.1f}; the best, {result.best_score:.1f} at step "
            f"{result.best_step:,}, is in {result.best}"
        )
        return result

    def close_for_good(self, error: GateClosed) -> GateClosed:
        kept = f"The best model so far is kept in {self.folder.best}. " if self.write(self.folder.best.exists) else ""
        restart = self.folder.restart_command(min(self.config.lr / 10, TrainConfig.lr))
        message = f"{error}\n{kept}To start again:\n  {restart}"
        findings = [finding.to_json() for finding in error.findings]
        self.write(lambda: self.folder.end({"status": "broken", "message": message, "findings": findings}))
        error.args = (message,)
        return error

    def result(self, status: Literal["finished", "stopped"]) -> TrainResult:
        history, judgement = self.state.history, self.watch.judgement
        best = self.write(lambda: stored_reading(self.folder.best))
        return TrainResult(
            Path(self.config.out).expanduser(),
            status,
            self.state.step,
            history[0].score if history else None,
            history[-1].score if history else None,
            best.score if best else None,
            best.step if best else None,
            judgement.verdict if judgement else None,
            tuple(judgement.findings) if judgement else (),
        )

    def record(self, row: dict[str, Any]) -> None:
        self.write(lambda: self.folder.log(row))
        self.trackers.scalars(row)

    def write_report(self) -> None:
        watch = self.watch
        assert watch.evidence and watch.judgement
        heading = f"{self.folder.path.resolve().name}: step {self.state.step:,} of {self.schedule.total_steps:,}"
        rows = self.folder.log_rows()
        write_evaluation_report(self.folder.path, heading, watch.evidence, watch.judgement, watch.validation, rows)

    def write(self, work: Callable[[], T]) -> T:
        """All access to the run folder goes through here: only the main process needs to see it."""

        def guarded() -> T:
            try:
                return work()
            except (OSError, SafetensorError) as error:
                raise BrokenRun(
                    f"Writing to {self.folder.path} failed at step {self.state.step:,} ({error}). If the disk is full, "
                    "free some space. Earlier checkpoints are whole: pass --resume."
                ) from error

        return self.world.on_main(guarded)
