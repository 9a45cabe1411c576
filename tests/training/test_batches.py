import pytest
import torch
from transformers import Pix2StructConfig, Pix2StructForConditionalGeneration

from deplot_ft.settings.recipe import Recipe
from deplot_ft.training.batches import fitting_micro_batch


@pytest.mark.parametrize("max_patches", [1024, 2048])
def test_a_cpu_takes_one_chart_at_a_time_and_four_with_the_encoder_frozen(max_patches):
    with torch.device("meta"):
        model = Pix2StructForConditionalGeneration(Pix2StructConfig())  # DePlot's size.
    situation = model, Recipe(max_patches=max_patches), torch.device("cpu")
    assert fitting_micro_batch(*situation, recompute=False) == 1
    model.encoder.requires_grad_(False)
    assert fitting_micro_batch(*situation, recompute=False) == 4
    assert fitting_micro_batch(*situation, recompute=True) < 4, "checkpointing is asked for to save memory"
