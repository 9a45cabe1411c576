"""Which weights learn a script, and how fast."""

import torch
from torch import Tensor

from deplot_ft.data.tokenizer import Codec
from deplot_ft.model.network import EMBEDDING, HEAD
from deplot_ft.model.optim import Group, SharedRows
from deplot_ft.model.weights import Model
from deplot_ft.teaching.curriculum import Curriculum
from deplot_ft.teaching.letter_head import LetterHead
from deplot_ft.teaching.recipe import Budget, TeachingRecipe


def prepare_for_teaching(
    model: Model, head: LetterHead, curriculum: Curriculum, base: Codec, recipe: TeachingRecipe, budget: Budget
) -> list[Group]:
    """Of the embedding and the output head only the letters' rows move: each by itself, and with its look-alikes."""
    alphabet = curriculum.alphabet
    codec = alphabet.spelling(base)
    reset_unwritten_letters(model.get_parameter(HEAD).detach(), curriculum, base)
    if budget.batch_size < recipe.freezes_below:
        _freeze_strokes(model)
        for layer in model.decoder.layer:  # These know how tables go.
            layer.self_attention.requires_grad_(False)
            layer.mlp.requires_grad_(False)
    commonness = 0.3 * (alphabet.log_counts - alphabet.log_counts.mean())[:, None]
    features = torch.cat([alphabet.features, commonness, torch.ones_like(commonness)], 1).to(model.device)
    rows = torch.tensor([codec.ids[letter] for letter in alphabet.counts], device=model.device)
    rates: list[tuple[Tensor | SharedRows, float]] = [(weight, recipe.letter_head_lr) for weight in head.parameters()]
    for name, weight in model.named_parameters():
        if name in (EMBEDDING, HEAD):
            rates += [(SharedRows(weight, rows, shared), recipe.letter_rows_lr) for shared in (features, None)]
        elif weight.requires_grad:
            reads = weight.ndim == 2 and (name.startswith("encoder.encoder.") or "encoder_decoder" in name)
            size = float(weight.detach().double().square().mean().sqrt())
            rates.append((weight, size * (recipe.reading_lr if reads else recipe.other_lr)))
    return [Group([trained], lr * recipe.lr_scale(budget), betas=recipe.betas) for trained, lr in rates]


def reset_unwritten_letters(output_rows: Tensor, curriculum: Curriculum, base: Codec) -> None:
    """A model that lacks most of a script has never learnt to write the rest, so all its letters start alike."""
    if curriculum.known:  # A language that it was taught may share letters with these.
        return
    codec = curriculum.alphabet.spelling(base)
    for letters in map(curriculum.letters_of, curriculum.taught):
        ids = sorted(codec.ids[letter] for letter in letters)
        if ids[len(ids) // 2] >= len(base):
            output_rows[ids] = output_rows[ids[-1]].clone()


def freeze_what_english_needs(model: Model) -> None:
    """For fine-tuning on a few charts: the encoder's lowest quarter, and all queries.

    Queries are an eighth the size of the other matrices, so at one learning rate they would drift eight times as fast.
    """
    _freeze_strokes(model)
    for name, weight in model.named_parameters():
        if name.endswith("query.weight"):
            weight.requires_grad_(False)


def _freeze_strokes(model: Model) -> None:
    """The encoder's lowest quarter sees strokes, which all scripts share."""
    layers = model.encoder.encoder.layer
    for part in (model.encoder.embeddings, *layers[: len(layers) // 4]):
        part.requires_grad_(False)
