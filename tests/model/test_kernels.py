"""The CPU kernels that only a wide model gets, each against its plain twin, whatever processor runs the tests."""

import pytest
import torch

from deplot_ft import ChartDataset, Collator, ModelFolder, Record
from deplot_ft.model import kernels
from deplot_ft.model.loss import TokenLoss
from deplot_ft.model.runners import runner_for
from deplot_ft.model.weights import load_model
from tests import tiny

RECORDS = [Record(tiny.draw(digits), tiny.table(digits)) for digits in [(1, 2), (3, 4, 5)]]
SAMPLES = list(ChartDataset(RECORDS, tiny.CODEC, tiny.RECIPE))
BATCH = Collator()(SAMPLES)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "_cpu", lambda: {"cpu_name": "AMD EPYC", "avx512_f": True, "avx512_bf16": True})
    return load_model(ModelFolder.open(tiny.make_model(tmp_path / "wide", width=kernels.WIDE)))


def gradient(model, loss):
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, [*model.parameters()])])


def distance(one, other):
    return float((one - other).norm() / other.norm())


@pytest.mark.parametrize(("autocast", "least", "most"), [(None, 0, 1e-4), (torch.bfloat16, 1e-4, 0.1)])
def test_gradients_agree_with_plain_autograds(model, autocast, least, most):
    with torch.profiler.profile() as profile:
        ours = gradient(model, TokenLoss(model, autocast)(BATCH).sum() / BATCH["labels"].ne(-100).sum())
    assert least <= distance(ours, gradient(model, model(**BATCH).loss)) < most
    assert any(event.key == "_OnednnLinearBackward" for event in profile.key_averages()) == (autocast is None)


def test_fast_encodes_in_bf16_to_nearly_the_same(model):
    fast, exact = (runner_for(model, tiny.CODEC, tiny.RECIPE, rounding=kind) for kind in (torch.bfloat16, None))
    assert 1e-5 < distance(*(next(runner.encode([SAMPLES[0].patches])) for runner in (fast, exact))) < 0.05


@pytest.mark.parametrize(("has", "width", "expected"), [(True, 768, True), (True, 64, False), (False, 768, False)])
def test_bf16_is_chosen_only_where_it_gains(monkeypatch, has, width, expected):
    monkeypatch.setattr(kernels, "_cpu", lambda: {"avx512_bf16": has})
    assert kernels.gains_from_bf16(torch.device("cpu"), width) == expected
