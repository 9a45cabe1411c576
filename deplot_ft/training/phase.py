"""Teaching and fine-tuning go through one loop, and differ only in their `Phase`."""

from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor, nn

from deplot_ft.data.dataset import ChartDataset
from deplot_ft.model.lora import add_adapters
from deplot_ft.model.loss import ModuleNetwork, TokenLoss
from deplot_ft.model.network import HEAD, Architecture, Network
from deplot_ft.model.optim import Optimizer, tuning_groups
from deplot_ft.settings.defaults import defaults_for
from deplot_ft.support.console import log
from deplot_ft.teaching.directions import ENCODED, Steering, free_directions
from deplot_ft.teaching.loss import LetterHead, TeachingLoss
from deplot_ft.teaching.optim import freeze_what_english_needs, freeze_what_scripts_share, teaching_groups
from deplot_ft.teaching.samples import TeachingSamples
from deplot_ft.training.batches import SampleSource, whole_charts, with_synthetic
from deplot_ft.training.context import TrainingContext
from deplot_ft.training.frozen import FrozenEncoder
from deplot_ft.training.schedule import Schedule

OPTIMIZER_FILES = {"teaching": "teaching-optimizer.safetensors", "tuning": "optimizer.safetensors"}
ADAPTERS_FILE, LETTER_HEAD_FILE = "adapters.safetensors", "letter-head.safetensors"
BLOCKS_PER_CHART = 8  # So many of teaching's samples take the memory of one whole chart.


@dataclass(frozen=True)
class Phase:
    source: SampleSource
    loss: nn.Module
    optimizer: Optimizer
    schedule: Schedule
    trained_apart: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    """What is trained and is no part of a model folder, under the name of its file in a checkpoint."""
    frozen_encoder: FrozenEncoder | None = None

    @property
    def state_bytes(self) -> int:
        apart = sum(tensor.nbytes for tensors in self.trained_apart.values() for tensor in tensors.values())
        return self.optimizer.state_bytes + apart

    def state_files(self) -> dict[str, dict[str, Tensor]]:
        """What a checkpoint needs beside its model folder, whose weights have any adapters merged in."""
        apart = {
            file: {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}
            for file, tensors in self.trained_apart.items()
        }
        return {OPTIMIZER_FILES[self.schedule.part]: self.optimizer.state_tensors(), **apart}

    def restore(self, context: TrainingContext, checkpoint: Path) -> None:
        if ADAPTERS_FILE not in self.trained_apart:
            context.load_weights(checkpoint)
        for file, tensors in self.trained_apart.items():
            for name, saved in context.read(checkpoint / file).items():
                tensors[name].detach().copy_(saved)
        state = checkpoint / OPTIMIZER_FILES[self.schedule.part]
        if context.world.on_main(state.exists):
            self.optimizer.load_state_tensors(context.read(state))
        else:
            log.warning(f"{checkpoint} is from a release that taught otherwise, so the optimizer starts afresh.")


def teaching(context: TrainingContext, schedule: Schedule) -> Phase:
    setup, model, world = context.setup, context.model, context.world
    assert setup.curriculum
    alphabet, stock = setup.curriculum.alphabet, _frozen_copy(context)
    # Without the tokens of --vocab, which are left to fine-tuning.
    samples = TeachingSamples(setup.curriculum, alphabet.spelling(setup.base.codec), setup.recipe, setup.config.seed)
    ids = [setup.codec.ids[letter] for letter in alphabet.counts]
    if max(ids) >= len(setup.base.codec) and not setup.base.reads:
        # The base's few output rows for this script are untrained, so all letters start from the same row.
        rows = model.get_parameter(HEAD).detach()
        rows[ids] = rows[max(ids)].clone()
    matrices = freeze_what_scripts_share(model)
    directions = world.share_tensors(
        world.together(lambda: free_directions(stock, samples, matrices) if world.is_main else {})
    )
    if context.precision == "bf16":  # In fp32, the products with them would take a quarter of a step.
        directions = {name: each.bfloat16() for name, each in directions.items()}
    head = LetterHead(alphabet, model.config.vision_config.hidden_size).to(world.device)
    steering, levelled = Steering(model, matrices, directions), directions[ENCODED].to(world.device)
    return Phase(
        with_synthetic(samples, None, BLOCKS_PER_CHART),
        _teaching_loss(context, stock, head, steering),
        Optimizer(teaching_groups(model, head, alphabet, ids, steering, levelled, schedule.steps)),
        schedule,
        {LETTER_HEAD_FILE: dict(head.named_parameters())},
    )


def tuning(context: TrainingContext, schedule: Schedule, taught: Path | None, cache_folder: Path) -> Phase:
    """`taught` has the weights that teaching ended with."""
    setup, config, model = context.setup, context.setup.config, context.model
    stock = _frozen_copy(context) if setup.rehearses else None
    if taught:
        context.load_weights(taught)
    charts = ChartDataset(setup.training, setup.codec, setup.recipe, config.transform, config.seed, config.augment)
    frozen = None
    if config.freeze == "encoder":
        model.encoder.requires_grad_(False)
        frozen = FrozenEncoder(context, schedule, charts, cache_folder)
    if config.lora:
        add_adapters(model, config.lora, config.freeze == "encoder", setup.first_new_row, config.seed)
    loss: nn.Module
    if stock and setup.curriculum:
        defaults = defaults_for(len(charts), rehearses=True)
        if defaults.spares_english and not config.lora:
            freeze_what_english_needs(model)
        samples = TeachingSamples(setup.curriculum, setup.codec, setup.recipe, config.seed, defaults.thins_charts)
        source = with_synthetic(samples, charts)
        loss = _teaching_loss(context, stock)
    else:
        source, encode = whole_charts(charts), frozen.for_training if frozen else None
        loss = TokenLoss(model, context.autocast, config.gradient_checkpointing, encode, config.compile)
    optimizer = Optimizer(tuning_groups(model, config, setup.first_new_row), config.optimizer, config.clip)
    adapters = {ADAPTERS_FILE: {str(n): tensor for n, tensor in enumerate(optimizer.trained)}} if config.lora else {}
    return Phase(source, loss, optimizer, schedule, adapters, frozen)


def _frozen_copy(context: TrainingContext) -> Network:
    """A copy of the model, to compare with later."""
    architecture = Architecture.of(context.model.config.to_dict())
    assert architecture
    return Network(architecture, {name: weight.detach().clone() for name, weight in context.model.named_parameters()})


def _teaching_loss(
    context: TrainingContext, stock: Network, head: LetterHead | None = None, steering: Steering | None = None
) -> TeachingLoss:
    config = context.setup.config
    network = ModuleNetwork(stock.architecture, context.model, config.gradient_checkpointing, config.compile, steering)
    return TeachingLoss(context.model, network, stock, head, context.autocast, context.world.size > 1)
