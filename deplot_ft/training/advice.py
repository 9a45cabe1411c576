"""What the plan says of a run's settings, its disk and its GPUs. It has no part in the verdict."""

from deplot_ft.evaluation.catalog import CATALOG, Entry
from deplot_ft.evaluation.findings import Finding
from deplot_ft.settings.config import TrainConfig
from deplot_ft.settings.recipe import Recipe

# Published fine-tunes use 1e-5 to 5e-5. Google's 0.01 is for Adafactor with parameter scaling.
LOWEST_LR, HIGHEST_LR = 1e-7, 5e-4

ADVICE = {
    "lr_out_of_range": Entry(
        "Published fine-tunes use 1e-5 to 5e-5; at 0.01 the model learns to ignore the image.", "Leave --lr out."
    ),
    "few_patches": Entry(
        "google/deplot falls from 98 to 28 RMS-F1 at half its patches.",
        "Leave --max-patches out unless the charts are small and simple.",
    ),
    "long_warmup": Entry("The learning rate never reaches its peak.", "Lower --warmup-steps, or leave it out."),
    "fp16": Entry("This model's activations can overflow fp16.", "Use --precision bf16 or fp32."),
    "disk_too_small": Entry(
        "Checkpoints, best/, final/ and a frozen encoder's cache all go into --out.",
        "Choose an --out on a larger disk, or lower --keep-last, --keep-best or --cache-gb.",
    ),
    "slow_on_cpu": Entry("No GPU is in use.", "Train on a GPU, or pass --freeze encoder --lora 16, or fewer --steps."),
    "idle_gpus": Entry("Each process drives one GPU.", "Pass --processes with the number of GPUs."),
    "idle_processes": Entry("All processes share one batch.", "Raise --batch-size, or lower --processes."),
    "slow_evaluations": Entry("Each generates every validation table.", "Raise --eval-every, or lower --val-size."),
    "slow_checkpoints": Entry("They are written too often.", "Raise --save-every and --save-minutes."),
    "unused_data": Entry("The run is short for its data.", "Raise --steps, or give --epochs 1 instead."),
    "many_epochs": Entry("The run is long for its data, and may overfit.", "Lower --steps, or set --patience."),
}


class Advice(Finding):
    catalog = CATALOG | ADVICE


def settings_advice(config: TrainConfig, base: Recipe, recipe: Recipe, steps: int, warmup_steps: int) -> list[Finding]:
    is_usual_lr = LOWEST_LR <= config.lr <= HIGHEST_LR
    patches, usual = recipe.max_patches, base.max_patches
    checks = {
        "lr_out_of_range": (not is_usual_lr, f"A learning rate of {config.lr:g} is far outside the usual range."),
        "few_patches": (patches < usual, f"{patches} patches are fewer than the model's {usual}."),
        "long_warmup": (warmup_steps > steps, f"The warm-up has {warmup_steps:,} steps, and the run only {steps:,}."),
        "fp16": (config.precision == "fp16", "The precision is fp16."),
    }
    return [Advice(code, evidence) for code, (applies, evidence) in checks.items() if applies]
