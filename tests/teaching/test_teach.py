"""Teaching on the tiny model. What it does for the real one is measured, not tested: see docs/results.md."""

import math
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageFont

from deplot_ft import ChartReader, ModelFolder, Table
from deplot_ft.fonts import font_file
from deplot_ft.model.loss import ModuleNetwork
from deplot_ft.model.network import Architecture, Network
from deplot_ft.model.optim import Group, Move, Optimizer
from deplot_ft.model.weights import load_model
from deplot_ft.runtime.world import World
from deplot_ft.settings.config import TeachConfig
from deplot_ft.settings.recipe import Recipe
from deplot_ft.synth.blocks import Block, draw_block, lines_of
from deplot_ft.synth.drawing import Picture
from deplot_ft.synth.inventor import Inventor
from deplot_ft.synth.languages import open_words
from deplot_ft.synth.placing import Placed
from deplot_ft.teaching import directions, grids, optim, samples
from deplot_ft.teaching.directions import _directions
from deplot_ft.teaching.mixes import TEACHING
from deplot_ft.training import phase, schedule
from deplot_ft.training.setup import Setup
from tests.helpers import evaluations, weight_gap, weights


@pytest.fixture
def teach(untrained, tmp_path):
    return ("teach", "--language", "ru", "--model", untrained, "--val-size", 2, "--max-tokens", 300, "--out")


def test_a_patch_with_a_bias_counts_as_so_many_patches(trained):
    network = Network(Architecture.of(ModelFolder.open(trained).config), weights(trained))
    patches, labels = torch.rand(3, 770, generator=torch.manual_seed(0)), torch.tensor([[270, 271, 1]])
    bias = torch.tensor([0, 0, math.log(4)])
    thinned, whole = network.encode(patches, [3], bias), network.encode(patches[[0, 1, 2, 2, 2, 2]], [6])
    assert torch.allclose(thinned, whole[:3], atol=1e-5)
    assert torch.allclose(network.decode(labels, thinned, [3], bias), network.decode(labels, whole, [6]), atol=1e-4)


@pytest.mark.parametrize("kind", ["block", "bar", "horizontal", "pie"])
def test_the_letters_are_marked_where_their_ink_is(kind):
    inventor, rng = Inventor.of(open_words("ko"), "ko", None, "train"), Random(kind)
    for _ in range(6 if kind == "block" else 1):
        if kind == "block":
            lines = lines_of(inventor.words, rng)
            block = draw_block(lines, inventor.faces, {0: 1, 45: 1, 90: 1}, rng)
            grid, text = grids.PatchGrid.of_block(block, 24, Recipe(), rng), "".join(lines)
        else:
            chart, picture = inventor.chart(kind, rng)
            grid, text = grids.PatchGrid.of_chart(picture, Recipe()), chart.text
        is_hangul = grid.code_points >= ord("가")
        halves = grid.patches[..., 2:].unflatten(-1, (16, 2, 8, 3)).mean(-1).std((2, 4))
        assert (halves[is_hangul] > 0.1).float().mean() > 0.93
        marked, drawn = set(map(chr, grid.code_points[is_hangul].tolist())), {char for char in text if char >= "가"}
        assert marked <= drawn
        assert len(marked) > 0.8 * len(drawn)


def test_no_validation_word_is_taught_and_each_letter_is_one_token(deplot):
    config = TeachConfig(language="ko", out="", model=deplot.path, val_size=4).as_training()
    setup = Setup.resolve(config, World.join("cpu"), command="teach")
    tables = [record.references()[0] for record in map(setup.validation.fetch, range(4))]
    inventor = setup.curriculum.inventors["ko"]
    words = {word for table in tables for row in table.rows for word in row[0].split() if word.isalpha()}
    assert len(words) > 10
    assert not words & {*inventor.words.dictionary, *inventor.words.loans, *inventor.words.fixed_text}
    text = "합니다 이름 12 Oslo"
    assert setup.codec.spell(setup.codec.encode(text))[:7] == list(" 합니다 이름")
    assert setup.codec.to_tokenizer().encode(text).ids == setup.codec.encode(text)


def test_a_real_chart_keeps_its_text_when_it_is_thinned():
    inventor, rng = Inventor.of(open_words("ko"), "ko", None, "train"), Random(0)
    for kind in ("bar", "pie", "line"):
        marked = grids.PatchGrid.of_chart(inventor.chart(kind, rng)[1], Recipe())
        unmarked = grids.PatchGrid.of_unmarked(marked.patches.flatten(0, 1))
        assert unmarked.around_text()[marked.has_text].float().mean() > 0.98
        thinned = unmarked.thinned(unmarked.around_text(), 64, rng)
        assert len(thinned.patches) < 0.75 * marked.has_text.numel()
        assert thinned.bias.exp().sum() == pytest.approx(marked.has_text.numel())


def test_steering_gives_the_whole_gradient_along_its_directions(trained):
    model, name = load_model(ModelFolder.open(trained)), "encoder.encoder.layer.1.mlp.wi_0.weight"
    patches, along = torch.rand(5, 770, generator=torch.manual_seed(0)), torch.rand(3, 64)
    steering = directions.Steering(model, [name], {directions.input_of(name): along})
    network = ModuleNetwork(Architecture.of(model.config.to_dict()), model, False, False, steering)
    network.encode(patches, [5]).sin().sum().backward()
    torch.testing.assert_close(steering.trained[0].grad, model.get_parameter(name).grad @ along.T)


def test_a_move_along_rounded_directions_is_within_a_percent_of_the_exact_one():
    seed, moved = torch.manual_seed(0), []
    start, gradient, along = (torch.randn(size, generator=seed) for size in ((40, 64), (40, 64), (16, 64)))
    for dtype in (torch.float32, torch.bfloat16):
        move = Move(weight := start.clone(), along=along.to(dtype))
        weight.grad = gradient
        move.collect()
        move.trained += 1e-6 * move.trained.grad  # Too little to move a weight that was itself rounded.
        move.apply()
        moved.append(weight - start)
    assert 0 < (moved[1] - moved[0]).norm() < 0.01 * moved[0].norm()


def test_the_encoder_moves_along_the_inputs_that_only_the_script_has():
    script, english = torch.ones(8).double(), torch.tensor([1, 1, 0, 1, 1, 1, 0, 1]).double()
    assert _directions(script.diag(), english.diag()).abs().sum(0).nonzero().flatten().tolist() == [2, 6]


def test_a_letters_row_follows_faint_gradients_but_not_rounding():
    table = torch.zeros(3, 2, requires_grad=True)
    table.grad = torch.tensor([[1e-2, 1e-8], [1e-8, 1e-8], [0, 0]])
    Optimizer([Group([Move(table, torch.arange(3))], 1.0)]).update(1.0, torch.tensor(1.0), torch.tensor(0.0))
    # Adam's first step is the whole rate, or half of it for a gradient as small as its eps.
    torch.testing.assert_close(table.detach(), -torch.tensor([[1, 0], [0.5, 0.5], [0, 0]]), atol=2e-3, rtol=0)


@pytest.mark.slow
def test_a_run_four_times_as_long_moves_the_encoder_half_as_fast(cli, teach, untrained, tmp_path):
    name, distances = "encoder.encoder.layer.1.mlp.wo.weight", []
    for steps in (1200, 4800):
        cli(*teach, tmp_path / str(steps), "--steps", steps, "--stop-after", 2, "--gate", "warn").succeeded()
        moved = weights(tmp_path / str(steps) / "checkpoints" / "step-00000002")[name] - weights(untrained)[name]
        distances.append(float(moved.norm()))
    assert distances[0] / distances[1] == pytest.approx(2, rel=0.05)


@pytest.mark.slow
def test_teach_resumes_and_repeats_from_its_own_settings_and_leaves_the_decoders_tables_alone(
    cli, teach, untrained, tmp_path
):
    flags = ("--steps", 6, "--gate", "warn")
    cli(*teach, tmp_path / "one", *flags).succeeded()
    assert set(evaluations(tmp_path / "one")[-1]["sources"]) == {"invented-ru", "invented-en"}
    again = ("teach", "--config", tmp_path / "one" / "settings.toml", "--out", tmp_path / "parts")
    cli(*again, "--stop-after", 4).succeeded()
    cli(*again, "--resume", "--steps", 9).refused("--steps was 6")
    cli(*teach, tmp_path / "parts", *flags[2:], "--resume").succeeded()
    assert weight_gap(tmp_path / "one" / "final", tmp_path / "parts" / "final") == 0
    taught = weights(tmp_path / "one" / "final")
    moved = {name for name, was in weights(untrained).items() if not torch.equal(was, taught[name][: len(was)])}
    assert {name.split(".")[3] for name in moved if name.startswith("decoder.layer")} == {"encoder_decoder_attention"}
    assert ModelFolder.open(tmp_path / "one" / "final").card["language"] == ["ru"]

    assert f"--model {tmp_path / 'parts'} and another --out" in cli(*again, "--resume").succeeded().err
    cli(*again, "--model", tmp_path / "parts", "--out", tmp_path / "longer").succeeded()


@pytest.mark.slow
def test_minutes_become_steps_and_a_plan_writes_nothing(cli, teach, tmp_path):
    planned = (
        cli(*teach, tmp_path / "run", "--minutes", 600, "--eval-every", 10**6, "--plan", "--json").succeeded().json
    )
    assert planned["steps"] > 1000
    assert planned["train_count"] == 8 * planned["steps"]
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("language", ["ja", "ar", "hi", "th"])
def test_each_language_can_be_taught(cli, teach, language, tmp_path):
    cli(
        *teach, tmp_path / "run", "--language", language, "--steps", 6, "--max-tokens", 600, "--gate", "warn"
    ).succeeded()
    codec, word = ModelFolder.open(tmp_path / "run").codec, open_words(language).dictionary[99]
    assert len(codec.encode(word)) == len(word) + 2


def square(word):
    """Three letters on the middle row of 3×3 patches, which is all that the tiny model can take in."""
    image, font = Image.new("RGB", (48, 48), "white"), ImageFont.truetype(font_file("arimo"), 16)
    corners = np.array([(0, 1), (1, 1), (1, 2), (0, 2)])
    for column, letter in enumerate(word):
        ImageDraw.Draw(image).text((16 * column + 8, 24), letter, "black", font, "mm")
    return Picture(image, [Placed(letter, (corners + np.array([n, 0])) / 3) for n, letter in enumerate(word)])


def only_the_encoder(model):
    matrices = optim.freeze_what_scripts_share(model)
    model.decoder.requires_grad_(True)
    return matrices


@pytest.mark.slow
def test_a_tiny_model_reads_words_that_it_never_saw(cli, teach, tmp_path, monkeypatch):
    """The real loop, loss, tokens and optimizer; but it starts from nothing, so it gets simpler pictures, higher
    rates and a decoder that learns."""
    taught = set()

    def one_word(words, rng):
        while len(text := rng.choice(words.dictionary)[:3]) < 3 or text in unseen or text.isascii():
            pass
        taught.add(text)
        return [text]

    unseen = [word for word in open_words("ru").split("test").dictionary if len(word) == 3][:40]
    monkeypatch.setattr(samples, "lines_of", one_word)
    monkeypatch.setattr(samples, "table_block", lambda words, _, rng: (Table([lines := one_word(words, rng)]), lines))
    monkeypatch.setattr(grids, "SQUEEZES", (1, 1, 1))
    monkeypatch.setattr(samples, "draw_block", lambda lines, *_: Block(square(lines[0]), 16))
    monkeypatch.setattr(samples, "NEW_LETTERING", samples.Lettering({}, (16, 16, 16)))
    monkeypatch.setattr(samples, "BLOCK_STAND_INS", 6)
    monkeypatch.setattr(grids, "patch_grid", lambda *_: (3, 3))
    monkeypatch.setattr(directions, "ENGLISH_KINDS", ("letters",))
    monkeypatch.setattr(directions, "SHARE_OF_DIRECTIONS", 1)
    monkeypatch.setattr(phase, "freeze_what_scripts_share", only_the_encoder)
    monkeypatch.setattr(schedule, "TEACHING", [stage._replace(mix={next(iter(stage.mix)): 1}) for stage in TEACHING])
    for rate in ("ENCODER_RATE", "DECODER_RATE", "READING_RATE"):
        monkeypatch.setattr(optim, rate, 0.04)
    cli(*teach, tmp_path / "run", "--steps", 350, "--batch-size", 16, "--gate", "warn").succeeded()
    read = ChartReader.from_pretrained(tmp_path / "run" / "final").read([square(word).image for word in unseen])
    assert not taught & {*unseen}
    assert sum(str(table) == word for table, word in zip(read, unseen, strict=True)) >= 30, [*map(str, read)]
