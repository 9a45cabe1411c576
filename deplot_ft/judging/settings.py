"""Settings that are known to do harm, and departures from a model's own recipe."""

from deplot_ft.judging import thresholds
from deplot_ft.judging.findings import Finding
from deplot_ft.model.folder import ModelFolder
from deplot_ft.settings.config import TrainConfig
from deplot_ft.settings.fields import flag
from deplot_ft.settings.recipe import Recipe


def training_warnings(
    config: TrainConfig, base: Recipe, recipe: Recipe, steps: int, warmup_steps: int
) -> list[Finding]:
    is_usual_rate = thresholds.LOWEST_RATE <= config.lr <= thresholds.HIGHEST_RATE
    patches, usual = recipe.max_patches, base.max_patches
    checks = {
        "lr_out_of_range": (not is_usual_rate, f"A learning rate of {config.lr:g} is far outside the usual range."),
        "few_patches": (patches < usual, f"{patches} patches are fewer than the model's {usual}."),
        "long_warmup": (warmup_steps > steps, f"The warm-up has {warmup_steps:,} steps, and the run only {steps:,}."),
        "fp16": (config.precision == "fp16", "The precision is fp16."),
    }
    return [Finding(code, evidence) for code, (applies, evidence) in checks.items() if applies]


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
