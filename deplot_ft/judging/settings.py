"""Settings that are known to do harm, and departures from a model's own recipe."""

from deplot_ft.config import TrainConfig
from deplot_ft.judging import thresholds
from deplot_ft.judging.findings import Finding
from deplot_ft.model.folder import ModelFolder
from deplot_ft.recipe import Recipe


def training_warnings(
    config: TrainConfig, base: Recipe, recipe: Recipe, steps: int, warmup_steps: int
) -> list[Finding]:
    findings = []
    if not thresholds.LOWEST_RATE <= config.lr <= thresholds.HIGHEST_RATE:
        findings.append(
            Finding("lr_out_of_range", f"A learning rate of {config.lr:g} is far outside {config.optimizer}'s range.")
        )
    if recipe.max_patches < base.max_patches:
        findings.append(
            Finding("few_patches", f"{recipe.max_patches} patches are fewer than the model's {base.max_patches}.")
        )
    if warmup_steps > steps:
        findings.append(
            Finding("long_warmup", f"The warm-up of {warmup_steps:,} steps is longer than the run's {steps:,}.")
        )
    if config.precision == "fp16":
        findings.append(Finding("fp16", "The precision is fp16."))
    return findings


def inference_findings(folder: ModelFolder, recipe: Recipe) -> list[Finding]:
    own = folder.recipe
    findings = tokenizer_findings(folder)
    if recipe.prompt != own.prompt:
        findings.append(
            Finding("prompt_mismatch", f"The prompt is {recipe.prompt!r}; the model's own is {own.prompt!r}.")
        )
    if recipe.max_patches != own.max_patches:
        counts = f"{recipe.max_patches} patches are used; the model's own count is {own.max_patches}."
        findings.append(Finding("patches_mismatch", counts))
    return findings


def tokenizer_findings(folder: ModelFolder) -> list[Finding]:
    if folder.provenance.get("vocabulary", folder.codec.fingerprint) != folder.codec.fingerprint:
        return [
            Finding("tokenizer_mismatch", f"The tokenizer in {folder.path} is not the one saved with it.", fatal=True)
        ]
    if unnamed := sum(piece.startswith("<unnamed_") for piece, _ in folder.codec.pieces):
        return [Finding("tokenizer_mismatch", f"The weights have {unnamed:,} more rows than the tokenizer has tokens.")]
    return []
