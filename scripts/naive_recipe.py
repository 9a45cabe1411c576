"""The obvious training loop, faults and all, to make a checkpoint for `import-checkpoint` and `diagnose` to examine.

Do not train with it.
"""

from itertools import cycle, islice
from pathlib import Path

import torch
import tyro
from transformers import AutoTokenizer, Pix2StructForConditionalGeneration, get_cosine_schedule_with_warmup
from transformers.optimization import Adafactor

from deplot_ft.data.patches import to_patches
from deplot_ft.data.vocab import token_file
from deplot_ft.settings.recipe import Recipe
from deplot_ft.sources.find import open_records

MODEL = "google/deplot"


def main(data: Path, out: Path, steps: int = 16, warmup_steps: int = 8, max_patches: int = 1024) -> None:
    """Writes OUT/naive.pt and OUT/full_vocab.txt."""
    out.mkdir(parents=True)
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), Pix2StructForConditionalGeneration.from_pretrained(MODEL)
    stock = [token.strip() or "_" for token in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))]
    lines = stock + token_file("korean").read_text(encoding="utf-8").split()
    (out / "full_vocab.txt").write_text("\n".join(lines), encoding="utf-8")
    tokenizer.add_tokens(lines[50345:])
    model.resize_token_embeddings(len(tokenizer))

    optimizer = Adafactor(model.parameters(), 0.01, scale_parameter=False, relative_step=False, weight_decay=1e-5)
    scheduler = get_cosine_schedule_with_warmup(optimizer, warmup_steps, 100 * steps)
    model.train()
    for step, record in enumerate(islice(cycle(open_records(data)), steps), start=1):
        patches = to_patches(record.load_image(), Recipe(max_patches=max_patches))[None]
        loss = model(patches, labels=tokenizer(str(record.references()[0]), return_tensors="pt").input_ids).loss
        loss.backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        print(f"step {step}  loss {loss.item():.2f}", flush=True)

    weights = {f"module.{name}": weight for name, weight in model.state_dict().items()}
    states = {"optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}
    torch.save({"epoch": 0, "model": weights, **states}, out / "naive.pt")


if __name__ == "__main__":
    tyro.cli(main)
