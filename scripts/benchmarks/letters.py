"""For each checkpoint of a `teach` run: how many letters of held-out words it names, and how many it writes."""

import sys
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from deplot_ft.teaching.learner import LETTER_HEAD_FILE, Pupil
from deplot_ft.teaching.setup import TeachingSetup
from safetensors.torch import load_file

from deplot_ft.config import TeachConfig
from deplot_ft.data.collator import IGNORED
from deplot_ft.runtime.signals import Stop
from deplot_ft.runtime.world import World
from deplot_ft.synth.inventor import Inventor
from deplot_ft.synth.languages import open_words
from deplot_ft.training.run_folder import RunFolder, StoredRun

BLOCKS = 24


@torch.no_grad()
def main(folder: RunFolder) -> None:
    language = folder.record()["identity"]["language"]
    setup = TeachingSetup.of(TeachConfig(language=language, out="", val_size=2), StoredRun())
    pupil, rng = Pupil(setup, World.join("cpu"), Stop(None), Path()), Random(0)
    held_out = replace(pupil.dataset, inventor=Inventor.of(open_words(language), language, None, "test"))
    batch, _ = held_out.collate([held_out.invented("words", rng, "") for _ in range(BLOCKS)])
    counts, labels, network = batch["counts"].tolist(), batch["labels"], pupil.loss.network
    is_letter = torch.isin(labels, pupil.optimizer.ids)
    for checkpoint in sorted(folder.checkpoints.glob("step-*")):
        pupil.restore_weights(checkpoint)
        pupil.loss.letter_head.load_state_dict(load_file(checkpoint / LETTER_HEAD_FILE))
        encoded = network.encode(batch["patches"], counts, batch["bias"])
        named = (pupil.loss.letter_head.logits(encoded).argmax(2) == batch["letters"])[batch["letters"] != IGNORED]
        logits = network.logits(network.decode(labels, encoded, counts, batch["bias"])[is_letter])
        written = logits.argmax(1) == labels[is_letter]
        shares = f"names {named.float().mean():.1%}, writes {written.float().mean():.1%}"
        print(f"{checkpoint.name}: {shares} of {len(written)} letters")


if __name__ == "__main__":
    main(RunFolder(Path(sys.argv[1])))
