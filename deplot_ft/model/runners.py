"""Chooses between the engine and its plain twin."""

from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from deplot_ft.console import log
from deplot_ft.data.codec import Codec
from deplot_ft.model.engine import Engine
from deplot_ft.model.folder import WEIGHTS_FILE, ModelFolder
from deplot_ft.model.generation import Runner
from deplot_ft.model.kernels import inference_network
from deplot_ft.model.lora import merged_weights
from deplot_ft.model.network import EMBEDDING, HEAD, Architecture
from deplot_ft.recipe import Recipe

CHARTS_AT_ONCE = {"cpu": 8, "cuda": 32}  # Each holds 170 MB of cache at 2,048 patches.


def default_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


def load_runner(
    folder: ModelFolder, recipe: Recipe, device: torch.device, batch_size: int | None = None, fast: bool = False
) -> Runner:
    folder.announce_repairs()
    if (architecture := Architecture.of(folder.config)) and (weights := _ready_weights(folder, architecture)):
        network = inference_network(architecture, {name: w.to(device).float() for name, w in weights.items()}, fast)
        return Engine(network, folder.codec, batch_size or CHARTS_AT_ONCE[device.type], recipe.max_patches)
    from deplot_ft.model.weights import load_model

    return runner_for(load_model(folder).to(device), folder.codec, recipe, batch_size, fast)


def runner_for(model: Any, codec: Codec, recipe: Recipe, batch_size: int | None = None, fast: bool = False) -> Runner:
    """Runs a transformers model as its weights stand now."""
    batch_size = batch_size or CHARTS_AT_ONCE[model.device.type]
    if architecture := Architecture.of(model.config.to_dict()):
        return Engine(
            inference_network(architecture, merged_weights(model), fast), codec, batch_size, recipe.max_patches
        )
    from deplot_ft.model.plain import PlainRunner

    if fast:
        log.warning("--fast does not apply to this architecture. Going on in full precision.")
    return PlainRunner(model, codec, batch_size)


def _ready_weights(folder: ModelFolder, architecture: Architecture) -> dict[str, torch.Tensor] | None:
    """The usual case: one whole safetensors file. transformers loads, or explains, any other."""
    try:
        weights = load_file(folder.path / WEIGHTS_FILE)
    except (OSError, SafetensorError):
        return None
    # 9 tensors an encoder layer, 14 a decoder layer, and 9 outside the layers.
    is_whole = len(weights) == 9 * architecture.encoder_layers + 14 * architecture.decoder_layers + 9
    fits = all(name in weights and len(weights[name]) == folder.embedding_rows for name in (EMBEDDING, HEAD))
    return weights if is_whole and fits else None
