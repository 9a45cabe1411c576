"""`train`: from settings to a running loop, afresh or from a checkpoint."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from deplot_ft.config import RunSettings, TrainConfig
from deplot_ft.console import log, plural
from deplot_ft.data.records import Records
from deplot_ft.errors import BadInput, BrokenRun
from deplot_ft.files import free_bytes
from deplot_ft.judging.findings import Finding
from deplot_ft.judging.settings import training_warnings
from deplot_ft.runtime.memory import out_of_memory_advice
from deplot_ft.runtime.signals import Stop
from deplot_ft.runtime.world import World
from deplot_ft.settings import flag
from deplot_ft.training import exports
from deplot_ft.training.checkpoints import Checkpoints
from deplot_ft.training.result import Plan, TrainResult
from deplot_ft.training.resuming import announce_extension, latest_state
from deplot_ft.training.run_folder import RunFolder, StoredRun
from deplot_ft.training.setup import Setup
from deplot_ft.training.split import changed_targets
from deplot_ft.training.state import RunState

if TYPE_CHECKING:
    from deplot_ft.training.learner import Learner

MEMORY_ADVICE = (
    "Lower --micro-batch, which leaves the result as it is. If it is 1 already, pass --gradient-checkpointing, "
    "--optimizer adafactor, --lora 16 or --freeze encoder."
)


def run(config: TrainConfig, stop: Stop) -> TrainResult | Plan:
    return run_with(config, stop, lambda world, stored: world.main_first(lambda: Setup.resolve(config, stored)))


def run_with(config: RunSettings, stop: Stop, resolve: Callable[[World, StoredRun], Setup]) -> TrainResult | Plan:
    """One process's part of the job."""
    folder = RunFolder(Path(config.out).expanduser())
    with ExitStack() as stack:
        stack.enter_context(out_of_memory_advice(MEMORY_ADVICE))
        world = World.join(config.device)
        log.info(world.describe())
        if not config.plan:
            world.on_main(lambda: stack.enter_context(folder.claimed(config.resume)))
        stored = world.on_main(lambda: folder.stored() if config.resume else StoredRun())
        if stored.result.get("status") == "broken" and config.gate == "stop":
            message = f"{folder.path} was stopped as broken, and resuming would repeat the fault. "
            raise BrokenRun(message + stored.result["message"]).on_every_rank()
        setup = resolve(world, stored)
        identities = world.gather(world.together(setup.identity))
        world.together(lambda: _require_same_inputs(identities))
        world.together(lambda: stored.require_same(identities[0], folder))
        return (_plan if config.plan else _train)(setup, world, folder, stored, stop, stack)


def _train(
    setup: Setup, world: World, folder: RunFolder, stored: StoredRun, stop: Stop, stack: ExitStack
) -> TrainResult:
    schedule, checkpoints = setup.schedule, Checkpoints(folder.checkpoints)
    damaged = world.on_main(lambda: [exports.set_aside_if_damaged(model) for model in (folder.best, folder.final)])
    # A bucket may lack final/ altogether. It can be written again if its step has a checkpoint.
    damaged += [world.on_main(lambda: not folder.final.exists() and stored.result.get("step") in checkpoints.steps())]
    earlier_steps = stored.identity.get("steps", schedule.total_steps)
    if stored.result.get("status") == "finished" and earlier_steps == schedule.total_steps and not any(damaged):
        log.info(
            f"{folder.path} finished at step {stored.result['step']:,}; there is nothing to resume. To train for "
            "longer, give more --steps or --epochs."
        )
        return TrainResult.from_json(folder.path, stored.result)
    state, has_checkpoint = world.on_main(lambda: latest_state(folder))
    if setup.split.removed:
        state.skipped_this_epoch = 0
    if schedule.total_steps > earlier_steps:
        state.extended_at = state.step
        announce_extension(schedule, earlier_steps, state.step)
    learner, validation, sample = _prepare(setup, world, folder, state, stop, stack)

    from deplot_ft.training.plan import disk_bytes, require_room
    from deplot_ft.training.trainer import Trainer

    # Checkpoints that come by the clock are counted once the pace is known.
    world.on_main(lambda: require_room(folder.path, disk_bytes(learner, schedule.saves_after(0))))
    if state.step and has_checkpoint:
        log.info(f"Resuming from {checkpoints.path(state.step)}")
        learner.restore(checkpoints.path(state.step))
    elif state.step:
        log.warning(f"Resuming from {folder.final}. It holds no optimizer state, so the optimizer starts afresh.")
        learner.restore_weights(folder.final)
    arrays = world.on_main(setup.split.arrays)
    if warning := changed_targets(stored.arrays, arrays):
        log.warning(warning)
    world.on_main(lambda: folder.begin(setup.identity(), setup.settings(), arrays, state.log_bytes))
    return Trainer(learner, validation, folder, state).run(sample)


def _plan(setup: Setup, world: World, folder: RunFolder, stored: StoredRun, stop: Stop, stack: ExitStack) -> Plan:
    """For a run that is resumed, the time is what is left. The steps are taken on the base model's weights."""
    done = world.on_main(lambda: max(Checkpoints(folder.checkpoints).steps(), default=0) if stored.identity else 0)
    scratch = RunFolder(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deplot-ft-plan-"))))
    setup, state = replace(setup, config=replace(setup.config, tracker=(), gate="warn")), RunState(done)
    learner, validation, sample = _prepare(setup, world, scratch, state, stop, stack)

    from deplot_ft.training.trial import Trial

    def begin() -> None:
        if free_bytes(scratch.path) < learner.checkpoint_bytes + 2 * learner.model_bytes:
            raise BadInput(f"--plan writes a trial checkpoint, which {scratch.path.parent} cannot hold. Set TMPDIR.")
        scratch.begin(setup.identity(), setup.settings(), setup.split.arrays(), 0)

    world.on_main(begin)
    plan = Trial(learner, validation, scratch, state).plan(sample, folder.path)
    return replace(plan, findings=(*plan.findings, *_setting_warnings(setup)))


def _prepare(
    setup: Setup, world: World, folder: RunFolder, state: RunState, stop: Stop, stack: ExitStack
) -> tuple["Learner", Records, Records | None]:
    """Checks the data, then loads the model and checks that. Gives the validation set and a training sample too."""
    validation = setup.usable_validation(world)
    sample = None if state.step else setup.usable_training_sample(world)
    added = len(setup.codec) - len(setup.base.codec)
    log.info(
        f"{setup}, validating on {len(validation):,}; {setup.recipe.max_patches} patches, {plural(added, 'new token')}"
    )
    for finding in _setting_warnings(setup):
        log.warning(str(finding))

    # Only now, since transformers takes seconds to import and bad input should be refused at once.
    from deplot_ft.teaching.learner import learner_for
    from deplot_ft.training.gate import Gate
    from deplot_ft.training.step import own_accelerate_state
    from deplot_ft.training.trackers import require_trackers

    world.on_main(lambda: require_trackers(setup.config.tracker))
    stack.enter_context(own_accelerate_state())
    learner = world.together(lambda: learner_for(setup, world, stop, folder.encoder_cache))
    if sample:
        Gate(learner, state).check_pipeline(sample)
    return learner, validation, sample


def _setting_warnings(setup: Setup) -> list[Finding]:
    schedule = setup.schedule
    return training_warnings(setup.config, setup.base.recipe, setup.recipe, schedule.total_steps, schedule.warmup_steps)


def _require_same_inputs(identities: list[dict]) -> None:
    for rank, identity in enumerate(identities):
        if different := [flag(name) for name in identity if identity[name] != identities[0][name]]:
            raise BadInput(
                f"Rank {rank} sees another {' and '.join(different)} than rank 0. Give every node the same files."
            )
