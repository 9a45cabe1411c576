"""The model in training, with all that changes or runs its weights."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from deplot_ft.console import log
from deplot_ft.data.dataset import ChartDataset
from deplot_ft.judging.examine import Examiner
from deplot_ft.model.encoder_cache import EncoderCache
from deplot_ft.model.export import save_model
from deplot_ft.model.folder import WEIGHTS_FILE
from deplot_ft.model.generation import Runner
from deplot_ft.model.kernels import gains_from_bf16
from deplot_ft.model.lora import add_adapters
from deplot_ft.model.loss import TokenLoss
from deplot_ft.model.optim import Optimizer
from deplot_ft.model.runners import runner_for
from deplot_ft.model.weights import grow_vocabulary, load_model
from deplot_ft.model.world import World
from deplot_ft.training.batches import fitting_micro_batch
from deplot_ft.training.inputs import Inputs
from deplot_ft.training.stop import Stop

OPTIMIZER_FILE, ADAPTERS_FILE = "optimizer.safetensors", "adapters.safetensors"
_AUTOCAST = {"fp32": None, "bf16": torch.bfloat16, "fp16": torch.float16}


class Learner:
    def __init__(self, inputs: Inputs, world: World, stop: Stop, cache_folder: Path) -> None:
        config = inputs.config
        self.inputs, self.world, self.stop = inputs, world, stop
        inputs.base.announce_repairs()
        self.model = load_model(inputs.base, config.dropout)
        grow_vocabulary(self.model, inputs.base.codec, inputs.codec)
        self.model.to(world.device)
        self.dataset = ChartDataset(
            inputs.training, inputs.codec, inputs.recipe, config.transform, config.seed, config.augment
        )

        self.cache = None
        if config.freeze == "encoder":
            self.model.encoder.requires_grad_(False)
            self.cache = self._make_cache(cache_folder)
        if config.lora:
            add_adapters(self.model, config.lora, config.freeze == "encoder", inputs.first_new_row, config.seed)
        self.precision = config.precision
        if self.precision == "auto":
            width = self.model.config.text_config.hidden_size
            self.precision = "bf16" if gains_from_bf16(world.device, width) else "fp32"
        cache = None if config.augment else self.cache  # No augmented image comes twice.
        self.loss = TokenLoss(
            self.model, _AUTOCAST[self.precision], config.gradient_checkpointing, cache, config.compile
        )
        self.optimizer = Optimizer(self.model, config, inputs.first_new_row)

    def _make_cache(self, folder: Path) -> EncoderCache:
        inputs = self.inputs
        charts = len(inputs.validation) + (0 if inputs.config.augment else len(inputs.training))
        needed = charts * inputs.recipe.max_patches * self.model.config.vision_config.hidden_size * 4
        # Half of the free disk is left for checkpoints.
        free = shutil.disk_usage(next(parent for parent in folder.absolute().parents if parent.exists())).free
        budget = min(inputs.config.cache_gb * 1e9, free / 2)
        if needed > budget:
            log.warning(
                f"The encoder's outputs need {needed / 1e9:.1f} GB, and --cache-gb and the disk allow "
                f"{budget / 1e9:.1f}. The rest are computed each time."
            )
        held = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        return EncoderCache(self.runner().encode, folder, (budget - held) / self.world.size, self.world.device)

    def micro_batch(self) -> int:
        """The same on every rank, since they must take the same number of passes."""
        config = self.inputs.config
        fitting = fitting_micro_batch(self.model, self.inputs.recipe, self.world.device, config.gradient_checkpointing)
        return min(*self.world.gather(config.micro_batch or fitting), math.ceil(config.batch_size / self.world.size))

    def runner(self) -> Runner:
        """On the weights as they stand now. It also turns dropout off until the next step."""
        self.model.eval()
        return runner_for(self.model, self.inputs.codec, self.inputs.recipe)

    def examiner(self) -> Examiner:
        encode = self.cache.encode if self.cache else None
        return Examiner(self.runner(), self.inputs.codec, self.inputs.recipe, self.world, encode, self.stop.check)

    def state_files(self) -> dict[str, dict[str, torch.Tensor]]:
        """What a checkpoint needs beside its model folder, whose weights have any adapters merged in."""
        adapters = {ADAPTERS_FILE: self.optimizer.trained_tensors()} if self.inputs.config.lora else {}
        return {OPTIMIZER_FILE: self.optimizer.state_tensors(), **adapters}

    def restore(self, read: Callable[[str], dict[str, torch.Tensor]]) -> None:
        if self.inputs.config.lora:
            self.optimizer.load_trained_tensors(read(ADAPTERS_FILE))
        else:
            self.model.load_state_dict(read(WEIGHTS_FILE))
        self.optimizer.load_state_tensors(read(OPTIMIZER_FILE))

    def save(self, folder: Path, step: int, evaluation: dict[str, Any] | None = None) -> None:
        inputs = self.inputs
        provenance = {
            **inputs.base.as_base(),
            "step": step,
            "steps": inputs.schedule.total_steps,
            "train_count": len(inputs.training),
            "first_new_row": inputs.first_new_row,
            "lora": inputs.config.lora,
        }
        save_model(folder, self.model, inputs.codec, inputs.recipe, {**provenance, **(evaluation or {})})
