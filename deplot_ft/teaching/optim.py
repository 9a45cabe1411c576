"""How fast each weight learns a script."""

from typing import Any

import torch
from torch import Tensor

from deplot_ft.config import TrainConfig
from deplot_ft.model.network import EMBEDDING, HEAD
from deplot_ft.model.optim import Optimizer
from deplot_ft.model.weights import Model
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.loss import LetterHead

# As shares of each tensor's own size: DePlot's differ forty-fold, so no one rate suits them all.
ENCODER_RATE, DECODER_RATE = 4e-3, 4e-3
LETTER_HEAD_RATE, CORRECTIONS_RATE, ROWS_RATE = 2e-3, 2e-3, 3e-2
BETAS = (0.9, 0.98)
FROZEN_SHARE = 0.25  # Of the encoder's layers. The lowest ones see strokes, which all scripts share.


def freeze_what_scripts_share(model: Model) -> None:
    """Of the decoder's layers only the attention to the image learns. The rest knows tables, and would forget them."""
    for layer in model.decoder.layer:
        layer.requires_grad_(False).encoder_decoder_attention.attention.requires_grad_(True)
    model.decoder.final_layer_norm.requires_grad_(False)
    layers = model.encoder.encoder.layer
    if frozen := layers[: int(FROZEN_SHARE * len(layers))]:
        for part in (model.encoder.embeddings, *frozen):
            part.requires_grad_(False)


class TeachingOptimizer(Optimizer):
    """Of the embedding and the head only the letters' rows move: each by itself, and with those that look like it."""

    def __init__(self, model: Model, config: TrainConfig, head: LetterHead, alphabet: Alphabet, ids: list[int]) -> None:
        self.head, self.ids = head, torch.tensor(ids, device=model.device)
        commonness = 0.3 * (alphabet.log_counts - alphabet.log_counts.mean())[:, None]
        self.features = torch.cat([alphabet.features, commonness, torch.ones_like(commonness)], 1).to(model.device)
        # Each table, then this step's moves: one for each feature, and one for each letter.
        self.moves = [
            (table, *(table.new_zeros(count, table.shape[1]) for count in self.features.shape[::-1]))
            for table in map(model.get_parameter, (EMBEDDING, HEAD))
        ]
        super().__init__(model, config, 0)

    def _groups(self, config: TrainConfig, first_new_row: int) -> list[dict[str, Any]]:
        def group(weights: list[Tensor], rate: float, is_decoder: bool) -> dict[str, Any]:
            return {"params": weights, "rate": rate, "is_decoder": is_decoder, "betas": BETAS, "weight_decay": 0.0}

        groups = [
            group([self.head.to_features], LETTER_HEAD_RATE, False),
            group([self.head.corrections], CORRECTIONS_RATE, False),
            group([move for _, *moves in self.moves for move in moves], ROWS_RATE, True),
        ]
        for name, weight in self.model.named_parameters():
            if weight.requires_grad and name not in (EMBEDDING, HEAD):
                size, is_decoder = float(weight.detach().double().square().mean().sqrt()), name.startswith("decoder")
                groups.append(group([weight], size * (DECODER_RATE if is_decoder else ENCODER_RATE), is_decoder))
        return groups

    @torch.no_grad()
    def teach(self, rate_share: float, decoder_share: float, gradient_scale: Tensor, loss: Tensor) -> Tensor:
        for table, by_feature, by_letter in self.moves if decoder_share else ():
            assert table.grad is not None
            by_letter.grad = table.grad[self.ids]
            by_feature.grad = self.features.T @ by_letter.grad
        for group in self.inner.param_groups:
            group["peak"] = group["rate"] * (decoder_share if group["is_decoder"] else rate_share)
            for weight in () if group["peak"] else group["params"]:
                weight.grad = None  # On several processes it is zero, which would count as a step.
        norm = self.update(1, gradient_scale, loss)
        for table, by_feature, by_letter in self.moves if decoder_share else ():
            table.index_add_(0, self.ids, self.features @ by_feature + by_letter)
            by_feature.zero_()
            by_letter.zero_()
        return norm
