"""Which weights learn a script, and how fast."""

import math

import torch
from torch import Tensor

from deplot_ft.model.network import EMBEDDING, HEAD
from deplot_ft.model.optim import Group, Move
from deplot_ft.model.weights import Model
from deplot_ft.teaching.alphabet import Alphabet
from deplot_ft.teaching.directions import Steering
from deplot_ft.teaching.loss import LetterHead

# As shares of each matrix's own size: DePlot's differ forty-fold, so no one rate suits them all.
ENCODER_RATE, DECODER_RATE, READING_RATE = 1.2e-2, 5e-3, 1e-2
STEPS_AT_FULL_RATE = 300
LETTER_HEAD_RATE, CORRECTIONS_RATE, ROWS_RATE = 2.5e-3, 2e-3, 4e-2
BETAS = (0.75, 0.98)
FROZEN_SHARE = 0.25  # Of the encoder's layers. The lowest ones see strokes, which all scripts share.


def freeze_what_scripts_share(model: Model) -> list[str]:
    """Gives the encoder's matrices that `Steering` is to move.

    Of the decoder's layers only the attention to the image learns. The rest knows tables, and would forget them.
    """
    decoder, layers = model.requires_grad_(False).decoder, model.encoder.encoder.layer
    for part in (
        decoder.embed_tokens,
        decoder.lm_head,
        *(each.encoder_decoder_attention.attention for each in decoder.layer),
    ):
        part.requires_grad_(True)
    return [
        f"encoder.encoder.layer.{number}.{name}"
        for number in range(int(FROZEN_SHARE * len(layers)), len(layers))
        for name, weight in layers[number].named_parameters()
        if weight.ndim == 2
    ]


def freeze_what_english_needs(model: Model) -> None:
    """For fine-tuning: the encoder's lowest part, and all queries.

    Queries are an eighth the size of the other matrices, so at one learning rate they would drift eight times as fast.
    """
    layers = model.encoder.encoder.layer
    for part in (model.encoder.embeddings, *layers[: int(FROZEN_SHARE * len(layers))]):
        part.requires_grad_(False)
    for name, weight in model.named_parameters():
        if name.endswith("query.weight"):
            weight.requires_grad_(False)


def calming(steps: int) -> float:
    """What share of its rate the encoder gets, so that a long run takes it no further than a short one.

    Most of each Adam step is noise. It adds up with the root of the steps, and wears away English.
    """
    return min(1, math.sqrt(STEPS_AT_FULL_RATE / steps))


def teaching_groups(
    model: Model, head: LetterHead, alphabet: Alphabet, ids: list[int], steering: Steering, levelled: Tensor, steps: int
) -> list[Group]:
    """Of the embedding and the head only the letters' rows move: each by itself, and with those that look like it."""
    commonness = 0.3 * (alphabet.log_counts - alphabet.log_counts.mean())[:, None]
    features = torch.cat([alphabet.features, commonness, torch.ones_like(commonness)], 1).to(model.device)
    rows, tables = torch.tensor(ids, device=model.device), map(model.get_parameter, (EMBEDDING, HEAD))
    rates: list[tuple[Tensor | Move, float]] = [
        (Move(head.to_features, along=levelled), LETTER_HEAD_RATE),
        (head.corrections, CORRECTIONS_RATE),
        *((Move(table, rows, shared), ROWS_RATE) for table in tables for shared in (features, None)),
    ]
    for name, weight in model.named_parameters():
        if name in steering.moves or (weight.requires_grad and name not in (EMBEDDING, HEAD)):
            size = float(weight.detach().double().square().mean().sqrt())
            if name in steering.moves:
                rates.append((steering.moves[name], size * ENCODER_RATE * calming(steps)))
            elif name.endswith(("key.weight", "value.weight")):
                rates.append((Move(weight, along=levelled), size * READING_RATE))
            else:
                rates.append((weight, size * DECODER_RATE))
    return [Group([trained], rate, betas=BETAS) for trained, rate in rates]
