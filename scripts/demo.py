"""Teaches the real DePlot some Korean letters on a CPU, and scores it on words that it never saw."""

import os
import shlex
import sys
import time
from collections import Counter
from pathlib import Path

import deplot_ft
from deplot_ft.cli import run
from deplot_ft.settings.flags import parse_training
from deplot_ft.synth.languages import open_words

LETTERS, LONGEST_WORD = 12, 3
TRAINING_CHARTS, HELD_OUT_CHARTS = 66, 12


def announce(words: list[str]) -> list[str]:
    print(f"\n$ deplot-ft {shlex.join(words)}", flush=True)
    return words


def words_of_common_letters() -> list[str]:
    """Teaching splits its dictionary as `synth --split` does, so only the text that it always draws is left out."""
    korean = open_words("ko")
    letters = {letter for letter, _ in Counter("".join(korean.dictionary)).most_common(LETTERS)}
    always_drawn = " ".join(korean.fixed_text)
    return [w for w in korean.dictionary if len(w) <= LONGEST_WORD and letters >= set(w) and w not in always_drawn]


def main() -> None:
    home = Path("runs") / time.strftime("demo-%Y%m%d-%H%M%S")
    word_list, charts, held_out, out = (str(home / name) for name in ("words.txt", "charts", "held-out", "run"))
    home.mkdir(parents=True)
    Path(word_list).write_text("\n".join(words_of_common_letters()), encoding="utf-8")
    korean = ["--language", "ko", "--words", word_list, "--simple"]
    for words in (
        ["synth", "--out", charts, "--count", str(TRAINING_CHARTS), "--split", "train", *korean],
        ["synth", "--out", held_out, "--count", str(HELD_OUT_CHARTS), "--split", "test", *korean],
    ):
        if status := run(announce(words)):
            sys.exit(status)

    settings = os.path.relpath(Path(__file__).parent.parent / "configs" / "demo.toml")
    config = parse_training(announce(["train", "--config", settings, "--data", charts, "--out", out])[1:])
    result = deplot_ft.train(config)
    if result.status != "finished":
        sys.exit("The demo was stopped.")

    reading = {"max_patches": config.max_patches, "max_tokens": config.max_tokens, "precision": "fp32"}
    before, after = (deplot_ft.evaluate(held_out, model, **reading) for model in (config.model, result.final))
    print(
        f"\nThese charts have one style, and only the {LETTERS} commonest Korean letters. The whole script needs the "
        "default budget, about two hours on two cores.\n"
        f"See {out}/report.html, or try: deplot-ft predict {held_out}/images --model {out}\n"
        f"On {HELD_OUT_CHARTS} charts of words that it never trained on:\n"
        f"  Label characters right: {before.label_accuracy:.1f}% before, {after.label_accuracy:.1f}% after\n"
        f"  RMS-F1: {before.rms_f1:.1f} before, {after.rms_f1:.1f} after"
    )


if __name__ == "__main__":
    main()
