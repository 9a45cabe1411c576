"""The model in a run of `teach`."""

from pathlib import Path

import torch
from torch import Tensor

from deplot_ft.model.loss import ModuleNetwork
from deplot_ft.model.network import HEAD, Architecture, Encode
from deplot_ft.runtime.signals import Stop
from deplot_ft.runtime.world import World
from deplot_ft.teaching.lessons import Lessons
from deplot_ft.teaching.loss import LessonLoss
from deplot_ft.teaching.optim import TeachingOptimizer, freeze_what_scripts_share
from deplot_ft.teaching.setup import CHARTS_FOR_CHECKS, TeachingSetup
from deplot_ft.training.learner import Learner
from deplot_ft.training.setup import Setup

LETTER_HEAD_FILE = "letter-head.safetensors"
LESSONS_A_CHART = 8  # In memory.


class Pupil(Learner):
    setup: TeachingSetup
    dataset: Lessons
    loss: LessonLoss
    optimizer: TeachingOptimizer
    samples_a_chart = LESSONS_A_CHART

    def _method(self, frozen_encoder: Encode | None) -> tuple[Lessons, LessonLoss, TeachingOptimizer]:
        setup, config, model = self.setup, self.setup.config, self.model
        ids = [setup.codec.ids[letter] for letter in setup.alphabet.counts]
        if max(ids) >= len(setup.base.codec):  # The base has never written its few letters, so all start level.
            head = model.get_parameter(HEAD).detach()
            head[ids] = head[max(ids)].clone()
        freeze_what_scripts_share(model)
        architecture = Architecture.of(model.config.to_dict())
        assert architecture
        network = ModuleNetwork(architecture, model, config.gradient_checkpointing, config.compile)
        loss = LessonLoss(model, network, setup.alphabet, self.autocast, self.world.size > 1)
        own_count = len(setup.training) - CHARTS_FOR_CHECKS
        lessons = Lessons(setup.inventor, setup.english, setup.alphabet, setup.schedule, self.charts, own_count)
        return lessons, loss, TeachingOptimizer(model, config, loss.letter_head, setup.alphabet, ids)

    def update(self, step: int, gradient_scale: Tensor, loss: Tensor) -> Tensor:
        schedule = self.setup.schedule
        return self.optimizer.teach(schedule.rate_share(step), schedule.decoder_share(step), gradient_scale, loss)

    def state_files(self) -> dict[str, dict[str, torch.Tensor]]:
        head = {name: tensor.cpu() for name, tensor in self.loss.letter_head.state_dict().items()}
        return {**super().state_files(), LETTER_HEAD_FILE: head}

    def restore(self, checkpoint: Path) -> None:
        super().restore(checkpoint)
        self.loss.letter_head.load_state_dict(self._read(checkpoint / LETTER_HEAD_FILE))


def learner_for(setup: Setup, world: World, stop: Stop, cache_folder: Path) -> Learner:
    return (Pupil if isinstance(setup, TeachingSetup) else Learner)(setup, world, stop, cache_folder)
