"""`train`: from settings to a running loop, afresh or from a checkpoint."""

from contextlib import ExitStack
from pathlib import Path

from deplot_ft.config import TrainConfig, flag
from deplot_ft.console import log, plural
from deplot_ft.errors import BadInput, BrokenRun
from deplot_ft.judging.settings import training_warnings
from deplot_ft.model.memory import out_of_memory_advice
from deplot_ft.model.world import World
from deplot_ft.training.checkpoints import Checkpoints
from deplot_ft.training.inputs import Inputs
from deplot_ft.training.result import TrainResult
from deplot_ft.training.run_folder import RunFolder
from deplot_ft.training.state import RunState
from deplot_ft.training.stop import Stop

MEMORY_ADVICE = (
    "Lower --micro-batch, which leaves the result as it is. If it is 1 already, pass --gradient-checkpointing, "
    "--optimizer adafactor, --lora 16 or --freeze encoder."
)


def run(config: TrainConfig, stop: Stop) -> TrainResult:
    """One process's part of the job."""
    folder = RunFolder(Path(config.out).expanduser())
    with ExitStack() as stack:
        stack.enter_context(out_of_memory_advice(MEMORY_ADVICE))
        world = World.join()
        log.info(world.describe())
        world.on_main(lambda: stack.enter_context(folder.claimed(config.resume)))
        world.on_main(lambda: _refuse_broken(config, folder))
        inputs = world.main_first(lambda: Inputs.resolve(config))
        identities = world.gather(world.together(inputs.identity))
        world.together(lambda: _require_same_inputs(identities))
        world.on_main(lambda: folder.require_same_run(identities[0]))
        ended = world.on_main(lambda: folder.record().get("result", {}))
        if ended.get("status") == "finished":
            log.info(f"{folder.path} finished at step {ended['step']:,}; there is nothing to resume.")
            return TrainResult.from_json(folder.path, ended)
        return _start(inputs, world, folder, stop)


def _start(inputs: Inputs, world: World, folder: RunFolder, stop: Stop) -> TrainResult:
    config, schedule, checkpoints = inputs.config, inputs.schedule, Checkpoints(folder.checkpoints)
    state = world.on_main(checkpoints.newest_whole) or RunState()
    validation = inputs.usable_validation(world)
    sample = None if state.step else inputs.usable_training_sample(world)
    added = len(inputs.codec) - len(inputs.base.codec)
    log.info(
        f"Training {inputs.base.name} on {plural(len(inputs.training), 'chart')}, validating on {len(validation):,}; "
        f"{inputs.recipe.max_patches} patches, {plural(added, 'new token')}"
    )
    for finding in training_warnings(
        config, inputs.base.recipe, inputs.recipe, schedule.total_steps, schedule.warmup_steps
    ):
        log.warning(str(finding))

    # Only now, since transformers takes seconds to import and bad input should be refused at once.
    from deplot_ft.training.learner import Learner
    from deplot_ft.training.loop import Loop
    from deplot_ft.training.trackers import require_trackers
    from deplot_ft.training.watch import Watch

    world.on_main(lambda: require_trackers(config.tracker))
    learner = world.together(lambda: Learner(inputs, world, stop, folder.encoder_cache))
    watch = Watch(learner, validation, state)
    if sample:
        watch.before_training(sample)
    else:
        log.info(f"Resuming from {checkpoints.path(state.step)}")
        learner.restore(
            lambda file: world.share_tensors(checkpoints.tensors(state.step, file) if world.is_main else {})
        )
    world.on_main(lambda: folder.begin(inputs.identity(), inputs.settings(), state.log_bytes))
    return Loop(watch, folder).run(lambda: watch.check_pairing(sample) if sample else None)


def _refuse_broken(config: TrainConfig, folder: RunFolder) -> None:
    ended = folder.record().get("result", {})
    if ended.get("status") == "broken" and config.gate == "stop":
        raise BrokenRun(
            f"{folder.path} was stopped by the gate, and resuming would repeat the fault. {ended['message']}"
        )


def _require_same_inputs(identities: list[dict]) -> None:
    for rank, identity in enumerate(identities):
        if different := [flag(name) for name in identity if identity[name] != identities[0][name]]:
            raise BadInput(
                f"Rank {rank} sees another {' and '.join(different)} than rank 0. Give every node the same files."
            )
