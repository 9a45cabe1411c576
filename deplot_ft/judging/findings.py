"""What the gate can find. Codes are stable: programs may match on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from deplot_ft.errors import BrokenRun

Verdict = Literal["pass", "immature", "inconclusive", "broken"]

_OUR_FAULT = "If you changed none of this package's code, report it as a bug."
_DIAGNOSE = "If training does not cure it, run `deplot-ft diagnose`."
_LOWER_RATE = "Restart from best/ with a tenth of the --lr, and run `deplot-ft check` on the data."

# code: (likely cause, next step)
CATALOG = {
    # Invariants
    "round_trip": (
        "The token ids do not belong to this tokenizer.",
        "Use the tokenizer that was saved with the model.",
    ),
    "no_eos": ("Targets are encoded without `</s>`, so the model never learns to stop.", _OUR_FAULT),
    "unmasked_padding": ("Padding counts in the loss, so the model learns to write it.", _OUR_FAULT),
    "labels_shifted": ("Labels are shifted before the model shifts them again.", _OUR_FAULT),
    "not_causal": ("The decoder sees the token that it is to predict (`is_decoder: false`).", _OUR_FAULT),
    "generation_mismatch": (
        "Training and generation compute different things, as when labels shift twice.",
        _OUR_FAULT,
    ),
    "blank_images": ("The images are empty, or a transform wipes them.", "Look at a few, after the transform."),
    "export_mismatch": ("The saved folder is not the model that was trained.", "Check the disk. " + _OUR_FAULT),
    "tied_head": (
        "`tie_word_embeddings` put the embedding in the place of the output head.",
        "Load an earlier copy with `tie_word_embeddings` false.",
    ),
    "tokenizer_mismatch": (
        "The weights were trained with a larger or different tokenizer.",
        "Save that tokenizer beside them, or use `deplot-ft import-checkpoint --vocab`.",
    ),
    "prompt_mismatch": ("The model reads best with the prompt that it was trained with.", "Use that --prompt."),
    "patches_mismatch": (
        "The model reads best at the patch count that it was trained with.",
        "Use that --max-patches.",
    ),
    "samples_repeated": ("The loader is not sharded, as when the unprepared one is iterated.", _OUR_FAULT),
    "ranks_diverged": ("Gradients are not being exchanged between the processes.", _OUR_FAULT),
    "non_finite": (
        "fp16, too high a rate, a faulty device, or the samples named.",
        "Use --precision bf16 or fp32, lower --lr, and look at those samples.",
    ),
    # Trends
    "score_collapsed": ("Too high a rate, or training targets that do not match their images.", _LOWER_RATE),
    "went_blind": ("Too high a rate, or training targets that do not match their images.", _LOWER_RATE),
    "diverged": ("Too high a rate.", _LOWER_RATE),
    "blind": (
        "The model is too young to use the image, or its encoder was ruined by too high a rate.",
        "If it was trained already, start again from the base model with a lower --lr.",
    ),
    "mispaired": (
        "Images are paired with other charts' targets, as when two listings are paired by position.",
        "Compare a few images with their targets.",
    ),
    "regression": ("The model, its settings or its inputs changed.", "Look at the charts that got worse."),
    "overfit_failed": (
        "Too few steps, too low a rate, or equal images with different targets.",
        "Raise --steps or --lr, and run `deplot-ft check`.",
    ),
    # Symptoms
    "never_stops": ("A young model, targets trained without EOS, or too low a --max-tokens.", _DIAGNOSE),
    "loops": ("A young or damaged model, or images unlike any that it has seen.", _DIAGNOSE),
    "same_output": ("The model ignores the image.", _DIAGNOSE),
    "unknown_tokens": ("The model was trained on targets that its tokenizer could not spell.", _DIAGNOSE),
    "stray_bytes": (
        "The model has not learnt to spell this script in bytes.",
        "Add tokens with --vocab, or train longer.",
    ),
    "foreign_script": ("The model has not learnt this script, or its token ids are shifted.", _DIAGNOSE),
    "no_table": ("A young model, the wrong prompt, or row breaks that were learnt as `<unk>`.", _DIAGNOSE),
    "low_score": ("The model has not learnt these charts yet.", "Train on them, or for longer."),
    "few_references": ("A verdict needs ten different references.", "Give more varied --val-data, or more --val-size."),
    # Settings
    "lr_out_of_range": ("Published fine-tunes use 1e-5 to 5e-5; 0.01 blinds the model.", "Leave --lr at its default."),
    "few_patches": (
        "The stock model falls from 98 to 28 RMS-F1 at half its patches.",
        "Leave --max-patches out unless the charts are small and simple.",
    ),
    "long_warmup": ("The rate never reaches its peak.", "Lower --warmup-steps, or leave it out."),
    "fp16": ("This model's activations can overflow fp16.", "Use --precision bf16 or fp32."),
    # The plan
    "disk_too_small": (
        "Checkpoints, best/, final/ and a frozen encoder's cache all go into --out.",
        "Choose an --out on a larger disk, or lower --keep-last, --keep-best or --cache-gb.",
    ),
    "slow_on_cpu": ("No GPU is in use.", "Train on a GPU, or pass --freeze encoder --lora 16, or fewer --steps."),
    "idle_gpus": ("Each process drives one GPU.", "Pass --processes with the number of GPUs."),
    "idle_processes": ("--batch-size is shared among all processes.", "Raise --batch-size, or lower --processes."),
    "slow_evaluations": ("Each one generates every validation table.", "Raise --eval-every, or lower --val-size."),
    "slow_checkpoints": ("They are written too often.", "Raise --save-every and --save-minutes."),
    "unused_data": ("The run is short for its data.", "Raise --steps, or give --epochs 1 instead."),
    "many_epochs": ("The run is long for its data, and may overfit.", "Lower --steps or --epochs, or set --patience."),
    # Diagnosis
    "config_flags": ("Old configs carry flags that are wrong for Pix2Struct.", "Save the model again without them."),
    "unk_row_break": (
        "Its targets held raw newlines, which the stock tokenizer turns into `<unk>`.",
        "Read `<unk>` as the row break.",
    ),
}


@dataclass(frozen=True)
class Finding:
    code: str
    evidence: str
    example: str | None = None
    """An output that shows it."""
    fatal: bool = False

    @property
    def message(self) -> str:
        cause, next_step = CATALOG[self.code]
        example = "" if self.example is None else f" For example: {shortened(self.example)!r}."
        return f"{self.evidence}{example} Likely cause: {cause} Next: {next_step}"

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}"

    def as_fatal(self) -> "Finding":
        return replace(self, fatal=True)

    def to_json(self) -> dict[str, Any]:
        cause, next_step = CATALOG[self.code]
        return {
            "code": self.code,
            "message": self.message,
            "evidence": self.evidence,
            "example": self.example,
            "cause": cause,
            "next_step": next_step,
            "fatal": self.fatal,
        }


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    findings: Sequence[Finding] = ()


class GateClosed(BrokenRun):
    """The verdict is `broken`."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = findings


def shortened(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
