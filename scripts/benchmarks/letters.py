"""For each checkpoint of teaching: how many letters of held-out words it names, and how many it writes."""

import sys
from dataclasses import replace
from pathlib import Path

import torch
from safetensors.torch import load_file

from deplot_ft import ModelFolder
from deplot_ft.data.collator import IGNORED
from deplot_ft.model.folder import WEIGHTS_FILE
from deplot_ft.model.network import Architecture, Network
from deplot_ft.synth.languages import open_words
from deplot_ft.teaching.curriculum import Curriculum
from deplot_ft.teaching.loss import LetterHead
from deplot_ft.teaching.samples import TeachingSamples
from deplot_ft.teaching.targets import Targets
from deplot_ft.training.phase import LETTER_HEAD_FILE

BLOCKS = 24


@torch.no_grad()
def measure(language: str, checkpoint: Path) -> str:
    folder, curriculum = ModelFolder.open(checkpoint), Curriculum((language,), (), Targets(have_titles=False))
    curriculum.inventors[language] = replace(curriculum.inventors[language], words=open_words(language).split("test"))
    samples = TeachingSamples(curriculum, folder.codec, folder.recipe, seed=0)
    batch, _ = samples.collate([samples.numbered("words", number) for number in range(BLOCKS)])
    counts, labels = batch["counts"].tolist(), batch["labels"]
    is_letter = torch.isin(labels, torch.tensor([folder.codec.ids[letter] for letter in curriculum.alphabet.counts]))

    network = Network(Architecture.of(folder.config), load_file(checkpoint / WEIGHTS_FILE))
    encoded = network.encode(batch["patches"], counts, batch["bias"])
    head = LetterHead(curriculum.alphabet, encoded.shape[-1])
    head.load_state_dict(load_file(checkpoint / LETTER_HEAD_FILE))
    named = (head.logits(encoded).argmax(2) == batch["letters"])[batch["letters"] != IGNORED]
    written = network.logits(network.decode(labels, encoded, counts, batch["bias"])[is_letter]).argmax(1)
    right = (written == labels[is_letter]).float().mean()
    return f"{checkpoint.name}: names {named.float().mean():.1%}, writes {right:.1%} of {len(written)} letters"


if __name__ == "__main__":
    language, *checkpoints = sys.argv[1:]
    for each in checkpoints:
        print(measure(language, Path(each)))
