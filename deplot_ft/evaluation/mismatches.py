"""Departures from a model's own recipe and tokenizer."""

from deplot_ft.evaluation.findings import Finding
from deplot_ft.model.folder import ModelFolder
from deplot_ft.settings.fields import flag
from deplot_ft.settings.recipe import Recipe


def inference_findings(folder: ModelFolder, recipe: Recipe) -> list[Finding]:
    return tokenizer_findings(folder) + recipe_findings(recipe, folder.recipe)


def recipe_findings(used: Recipe, saved: Recipe) -> list[Finding]:
    codes = {"prompt": "prompt_mismatch", "max_patches": "patches_mismatch"}
    return [
        Finding(codes.get(name, "recipe_mismatch"), f"{flag(name)} is {now!r}, and the model folder has {own!r}.")
        for name, (now, own) in used.differences(saved).items()
    ]


def tokenizer_findings(folder: ModelFolder) -> list[Finding]:
    if folder.provenance.get("vocabulary", folder.codec.fingerprint) != folder.codec.fingerprint:
        return [
            Finding("tokenizer_mismatch", f"The tokenizer in {folder.path} is not the one saved with it.", fatal=True)
        ]
    if unnamed := sum(piece.startswith("<unnamed_") for piece, _ in folder.codec.pieces):
        return [Finding("tokenizer_mismatch", f"The weights have {unnamed:,} more rows than the tokenizer has tokens.")]
    return []
