"""`import-checkpoint` and `diagnose`."""

import shlex
import shutil

import pytest
import torch
from safetensors.torch import save_file
from transformers import AutoTokenizer, Pix2StructForConditionalGeneration

from deplot_ft import ChartReader, evaluate
from deplot_ft.model.network import EMBEDDING, HEAD
from tests import tiny
from tests.helpers import codes, edit_json, weights

LINES = ["old", "lines", "lost-by-the-offset", "연도", "▁a", "서울"]


@pytest.fixture
def naive(trained, tmp_path):
    """A checkpoint, a vocabulary file and a tokenizer, as the naive recipe makes them."""
    (tmp_path / "full_vocab.txt").write_text("\n".join(LINES) + "\n", encoding="utf-8")
    tokenizer, model = (
        AutoTokenizer.from_pretrained(trained),
        Pix2StructForConditionalGeneration.from_pretrained(trained),
    )
    tokenizer.add_tokens(LINES[3:])
    model.resize_token_embeddings(len(tokenizer))
    state = {f"module._orig_mod.{name}": weight for name, weight in model.state_dict().items()}
    optimizer = torch.optim.AdamW(model.parameters())
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1.0)
    content = {"epoch": 3, "model": state, "optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}
    torch.save(content, tmp_path / "naive.pt")
    return ["import-checkpoint", tmp_path / "naive.pt", "--base", trained, "--out", tmp_path / "imported"], tokenizer


def test_an_imported_checkpoint_has_the_loops_own_tokenizer_and_reads_charts(cli, naive, tmp_path):
    command, tokenizer = naive
    cli(*command, "--vocab", tmp_path / "full_vocab.txt", "--vocab-offset", 3).succeeded()
    imported = AutoTokenizer.from_pretrained(tmp_path / "imported")
    assert imported.get_vocab() == tokenizer.get_vocab()
    assert imported("a연도b 서울").input_ids == tokenizer("a연도b 서울").input_ids
    reader = ChartReader.from_pretrained(tmp_path / "imported")
    assert reader.read(tiny.draw((4, 2, 7))) == [tiny.table((4, 2, 7))]
    assert reader.folder.codec.decode(tokenizer.convert_tokens_to_ids(["연도", "서울"])) == "연도서울"


def test_a_vocabulary_that_does_not_fit_the_weights_is_refused(cli, naive, tmp_path):
    command, _ = naive
    cli(*command).refused("--vocab")
    cli(*command, "--vocab", tmp_path / "full_vocab.txt", "--vocab-offset", 2).refused("does not fit")
    assert not (tmp_path / "imported").exists()


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (self.path, "w")


def test_a_bare_state_dict_imports_and_nothing_else_is_unpickled(cli, trained, tmp_path):
    command = ["import-checkpoint", tmp_path / "c.pt", "--base", trained, "--out", tmp_path / "imported"]
    torch.save({"model": Payload(str(tmp_path / "ran"))}, tmp_path / "c.pt")
    cli(*command).refused("unsafe")
    assert not (tmp_path / "ran").exists()
    torch.save({"other": torch.ones(1)}, tmp_path / "c.pt")
    cli(*command).refused("no Pix2Struct weights")
    torch.save(weights(trained), tmp_path / "c.pt")
    cli(*command, "--max-patches", 16, "--prompt", "Read").succeeded()
    recipe = ChartReader.from_pretrained(tmp_path / "imported").recipe
    assert (recipe.max_patches, recipe.prompt) == (16, "Read")


@pytest.fixture
def foreign(trained, tmp_path, monkeypatch):
    """A model folder that we did not write."""
    monkeypatch.chdir(tmp_path)
    ours = ("recipe.json", "training.json", "processor_config.json")
    return shutil.copytree(trained, tmp_path / "foreign model", ignore=shutil.ignore_patterns(*ours))


def edit_weights(folder, change):
    tensors = {name: weight.clone() for name, weight in weights(folder).items()}
    change(tensors)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


def learn_unk_for_newlines(folder):
    def swap(tensors):
        rows = [tiny.CODEC.ids["<unk>"], tiny.CODEC.ids["<0x0A>"]]
        for name in (EMBEDDING, HEAD):
            tensors[name][rows] = tensors[name][rows[::-1]]

    edit_weights(folder, swap)


def set_processor(**settings):
    return lambda folder: edit_json(folder / "preprocessor_config.json", lambda config: config.update(settings))


@pytest.mark.parametrize(
    ("spoil", "causes"),
    [
        (set_processor(max_patches=36), {"patches_mismatch"}),
        (set_processor(is_vqa=True), {"prompt_mismatch"}),
        (set_processor(is_vqa=True, max_patches=36), {"patches_mismatch", "prompt_mismatch"}),
        (learn_unk_for_newlines, {"unk_row_break"}),
        (
            lambda folder: edit_json(folder / "config.json", lambda c: c["text_config"].update(is_decoder=False)),
            {"config_flags"},
        ),
    ],
)
def test_diagnose_ranks_the_cause_first_and_its_command_cures_it(cli, foreign, unseen, spoil, causes):
    spoil(foreign)
    finished = cli("diagnose", "--model", foreign, "--data", unseen, "--json")
    diagnosis = finished.json
    assert (finished.status, diagnosis["recoverable"]) == (1, True)
    assert set(codes(diagnosis["findings"])[: len(causes)]) == causes
    cure = shlex.split(diagnosis["command"])
    cli(*cure[1:]).succeeded()
    assert evaluate(unseen, cure[-1]).rms_f1 > 95


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda tensors: tensors["encoder.layernorm.weight"].zero_(), "blind"),
        (lambda tensors: tensors[HEAD].copy_(tensors[EMBEDDING]), "tied_head"),
        (lambda tensors: tensors["encoder.layernorm.weight"].fill_(torch.nan), "non_finite"),
    ],
)
def test_diagnose_says_when_the_weights_are_lost(cli, foreign, unseen, spoil, cause):
    edit_weights(foreign, spoil)
    diagnosis = cli("diagnose", "--model", foreign, "--data", unseen, "--json").json
    assert (diagnosis["verdict"], diagnosis["recoverable"], codes(diagnosis["findings"])[0]) == ("broken", False, cause)


def test_diagnose_sees_a_tokenizer_that_is_smaller_than_the_weights(cli, foreign, unseen):
    edit_json(foreign / "tokenizer.json", lambda saved: saved["model"].update(vocab=saved["model"]["vocab"][:-20]))
    finished = cli("diagnose", "--model", foreign, "--data", unseen)
    assert finished.status == 1
    assert "1. [tokenizer_mismatch]" in finished.out


def test_diagnose_finds_nothing_in_a_sound_model(cli, foreign, unseen):
    diagnosis = cli("diagnose", "--model", foreign, "--data", unseen, "--json").succeeded().json
    assert (diagnosis["verdict"], diagnosis["findings"], diagnosis["command"]) == ("pass", [], None)
