"""The model in training, with all that changes or runs its weights."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from deplot_ft.console import log, size
from deplot_ft.files import free_bytes
from deplot_ft.fonts import font_file
from deplot_ft.inference.encoder_cache import EncoderCache
from deplot_ft.inference.generation import Runner
from deplot_ft.inference.runners import runner_for
from deplot_ft.judging.examine import Examiner
from deplot_ft.model.export import save_model
from deplot_ft.model.folder import WEIGHTS_FILE
from deplot_ft.model.kernels import gains_from_bf16
from deplot_ft.model.lora import add_adapters, load_merged_weights
from deplot_ft.model.loss import TokenLoss
from deplot_ft.model.network import Encode
from deplot_ft.model.optim import Optimizer
from deplot_ft.model.weights import grow_vocabulary, load_model
from deplot_ft.report.model_card import write_model_card
from deplot_ft.runtime.signals import Stop
from deplot_ft.runtime.world import World
from deplot_ft.training.batches import Charts, Material, fitting_micro_batch
from deplot_ft.training.setup import Setup

OPTIMIZER_FILE, ADAPTERS_FILE = "optimizer.safetensors", "adapters.safetensors"
WORTH_CACHING_SHARE = 0.2  # Of the training charts. Fewer save too little to pay for hashing them all.
TOKENIZER_BYTES_A_TOKEN = 66
_AUTOCAST = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


class Learner:
    samples_a_chart = 1
    """How many of its samples take the memory of one whole chart."""

    def __init__(self, setup: Setup, world: World, stop: Stop, cache_folder: Path) -> None:
        config = setup.config
        self.setup, self.world, self.stop = setup, world, stop
        setup.base.announce_repairs()
        self.model = load_model(setup.base, config.dropout)
        grow_vocabulary(self.model, setup.base.codec, setup.codec)
        self.model.to(world.device)
        self.charts = Charts(setup.training, setup.codec, setup.recipe, config.transform, config.seed, config.augment)

        self.precision = config.precision
        if self.precision == "auto":
            width = self.model.config.text_config.hidden_size
            self.precision = "bf16" if gains_from_bf16(world.device, width) else "fp32"
        beside_weights = TOKENIZER_BYTES_A_TOKEN * len(setup.codec) + font_file(setup.recipe.font).stat().st_size
        self.model_bytes = 4 * self.model.num_parameters() + beside_weights

        self.cache: EncoderCache | None = None
        self.cached_validation = self.cached_training = self.cache_bytes = 0
        frozen_encoder = None
        if config.freeze == "encoder":
            self.model.encoder.requires_grad_(False)
            frozen_encoder = self._make_cache(cache_folder)
        if config.lora:
            add_adapters(self.model, config.lora, config.freeze == "encoder", setup.first_new_row, config.seed)
        self.dataset, self.loss, self.optimizer = self._method(frozen_encoder)
        trained = sum(weight.nbytes for weight in self.optimizer.trained)
        copies = 2 * (config.optimizer == "adamw") + bool(config.lora)  # The two moments, and the adapters.
        self.checkpoint_bytes = self.model_bytes + copies * trained

    @property
    def autocast(self) -> torch.dtype | None:
        return _AUTOCAST[self.precision]

    def _method(self, frozen_encoder: Encode | None) -> tuple[Material, nn.Module, Optimizer]:
        """What is learnt from, how it is scored, and how the weights then move."""
        config = self.setup.config
        loss = TokenLoss(self.model, self.autocast, config.gradient_checkpointing, frozen_encoder, config.compile)
        return self.charts, loss, Optimizer(self.model, config, self.setup.first_new_row)

    def update(self, step: int, gradient_scale: Tensor, loss: Tensor) -> Tensor:
        return self.optimizer.update(self.setup.schedule.rate_share(step), gradient_scale, loss)

    def _make_cache(self, folder: Path) -> Encode | None:
        """Gives what encodes the training charts. They are cached only where they come again and enough of them fit."""
        setup, config, encode = self.setup, self.setup.config, self.runner().encode
        chart_bytes = setup.recipe.max_patches * self.model.config.vision_config.hidden_size * 4
        held = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        budget = min(config.cache_gb * 1e9, (free_bytes(folder) + held) / 2)  # The other half is for checkpoints.
        self.cache = EncoderCache(encode, folder, (budget - held) / self.world.size, self.world.device)
        self._found_cached = held // chart_bytes
        self.cached_validation = min(len(setup.validation), int(budget // chart_bytes))
        count, room = len(setup.training), int(budget // chart_bytes) - self.cached_validation
        shortage = (
            f"The frozen encoder's outputs need {size(count * chart_bytes)}, and --cache-gb and the disk allow "
            f"{size(budget)}."
        )
        if config.augment or self.charts.varies_by_epoch():
            log.info("The frozen encoder's outputs are not cached, because the images differ in each epoch.")
        elif setup.schedule.total_steps <= setup.schedule.steps_per_epoch and not setup.schedule.weights:
            log.info("The frozen encoder's outputs are not cached, because no chart is seen twice.")
        elif room < WORTH_CACHING_SHARE * count:
            log.warning(f"{shortage} So small a cache would not pay: they are computed each time.")
        else:
            self.cached_training = min(count, room)
            if room < count:
                log.warning(f"{shortage} The rest are computed each time.")
        self.cache_bytes = (self.cached_validation + self.cached_training) * chart_bytes
        return self.cache.encode if self.cached_training else None if config.augment else encode

    def misses_to_come(self, steps: int, evaluations: int, cached: int | None) -> float:
        """Charts that each process has yet to encode for the cache, or in spite of it."""
        assert self.cache
        processes, setup = self.world.size, self.setup
        cached = self._found_cached + (self.cache.misses * processes if cached is None else cached)
        misses = max(0.0, self.cached_validation + self.cached_training - cached)
        misses += evaluations * (len(setup.validation) - self.cached_validation)
        if self.cached_training:
            misses += steps * setup.schedule.batch_size * (1 - self.cached_training / len(setup.training))
        return misses / processes

    def micro_batch(self) -> int:
        """The same on every rank, since they must take the same number of passes."""
        config = self.setup.config
        fitting = fitting_micro_batch(self.model, self.setup.recipe, self.world.device, config.gradient_checkpointing)
        return min(
            *self.world.gather(config.micro_batch or fitting * self.samples_a_chart),
            math.ceil(self.setup.schedule.batch_size / self.world.size),
        )

    def runner(self, exact: bool = False) -> Runner:
        """On today's weights, and on a GPU in the run's precision. Turns dropout off until the next step."""
        self.model.eval()
        rounding = None if exact or self.world.device.type == "cpu" else self.autocast
        return runner_for(self.model, self.setup.codec, self.setup.recipe, rounding=rounding)

    def examiner(self, of_training: bool = False) -> Examiner:
        encode = self.cache.encode if self.cache and (self.cached_training or not of_training) else None
        return Examiner(self.runner(), self.setup.codec, self.setup.recipe, self.world, encode, self.stop.check)

    def state_files(self) -> dict[str, dict[str, torch.Tensor]]:
        """What a checkpoint needs beside its model folder, whose weights have any adapters merged in."""
        adapters = {ADAPTERS_FILE: self.optimizer.trained_tensors()} if self.setup.config.lora else {}
        return {OPTIMIZER_FILE: self.optimizer.state_tensors(), **adapters}

    def restore(self, checkpoint: Path) -> None:
        if self.setup.config.lora:
            self.optimizer.load_trained_tensors(self._read(checkpoint / ADAPTERS_FILE))
        else:
            self.restore_weights(checkpoint)
        self.optimizer.load_state_tensors(self._read(checkpoint / OPTIMIZER_FILE))

    def restore_weights(self, model_folder: Path) -> None:
        load_merged_weights(self.model, self._read(model_folder / WEIGHTS_FILE))

    def _read(self, file: Path) -> dict[str, torch.Tensor]:
        return self.world.share_tensors(load_file(file) if self.world.is_main else {})

    def save(self, folder: Path, step: int, evaluation: dict[str, Any] | None = None) -> None:
        setup = self.setup
        provenance = {**setup.provenance(), "step": step, **(evaluation or {})}
        save_model(folder, self.model, setup.codec, setup.recipe, provenance)
        write_model_card(folder)
