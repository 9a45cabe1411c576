"""How many charts one training pass can take."""

import torch

from deplot_ft.model.weights import Model
from deplot_ft.settings.recipe import Recipe

# By measurement: one chart's patches keep a CPU busy, but a decoder on its own gains until it has four charts.
CPU_ACTIVATION_BYTES, CPU_DECODER_ACTIVATION_BYTES = 2**30, 5 * 2**30
TYPICAL_LONG_TARGET = 512


def fitting_micro_batch(
    model: Model, recipe: Recipe, device: torch.device, gradient_checkpointing: bool, is_16_bit: bool = False
) -> int:
    """From a rough count of the activations that one sample leaves for the backward pass."""
    vision, text = model.config.vision_config, model.config.text_config
    trains_encoder = any(weight.requires_grad for weight in model.encoder.parameters())
    tokens = min(recipe.max_tokens, TYPICAL_LONG_TARGET)
    encoder_layer = recipe.max_patches * (10 * vision.hidden_size + 4 * vision.d_ff)
    decoder_layer = (
        tokens * (14 * text.hidden_size + 4 * text.d_ff + 2 * text.num_heads * tokens)
        + 2 * recipe.max_patches * text.hidden_size
    )
    layers = decoder_layer * text.num_layers + (encoder_layer * vision.num_hidden_layers if trains_encoder else 0)
    sample_bytes = 4 * (layers / (4 if gradient_checkpointing else 1) + 3 * tokens * text.vocab_size)
    room: float = CPU_ACTIVATION_BYTES if trains_encoder or gradient_checkpointing else CPU_DECODER_ACTIVATION_BYTES
    if device.type == "cuda":
        # Weights, gradients, their exchange buffer and two moments; then a margin for long targets.
        room = 0.7 * (torch.cuda.get_device_properties(device).total_memory - 20 * model.num_parameters())
        sample_bytes /= 2 if is_16_bit else 1
    return max(1, int(room / sample_bytes))
