"""A model folder in transformers 4.57, and in ONNX Runtime, whose exporter needs that release."""

import re
import sys

import pytest
from transformers import AutoTokenizer, Pix2StructForConditionalGeneration

from deplot_ft import ChartReader, ModelFolder
from deplot_ft.evaluation.report.model_card import write_model_card
from deplot_ft.model.export import save_model
from deplot_ft.model.weights import grow_vocabulary, load_model
from tests import tiny
from tests.helpers import ROOT, environment, run

pytestmark = pytest.mark.slow
TEXT = "연도 | 12.5% \n Oslo | 😀"
TOKENIZING = """
from transformers import AutoProcessor, AutoTokenizer, __version__
assert __version__.startswith("4.57.")
for tokenizer in AutoTokenizer.from_pretrained({0!r}), AutoProcessor.from_pretrained({0!r}).tokenizer:
    print(ids := tokenizer({1!r}).input_ids, ascii(tokenizer.decode(ids)))
"""


def in_transformers_4(*words):
    return run(sys.executable, *words, env=environment(PYTHONPATH=str(ROOT / ".venv" / "optimum"))).succeeded().out


def card_code(folder, chart):
    code = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    return code.replace("path/to/this/folder", str(folder)).replace("chart.png", str(chart))


def test_transformers_4_tokenizes_and_generates_as_5_does(cli, trained, deplot, tmp_path):
    base, prompted, chart = ModelFolder.open(trained), tmp_path / "prompted", tmp_path / "chart.png"
    model, codec = load_model(base), base.codec.extended(["연", "도"])
    grow_vocabulary(model, base.codec, codec)
    prompted.mkdir()
    save_model(prompted, model, codec, base.recipe.overridden(prompt="Read this"), base.as_base())
    write_model_card(prompted)
    # An imported model keeps the tokenizer of its own training, here the stock one.
    stock, model = (
        AutoTokenizer.from_pretrained(deplot.path),
        Pix2StructForConditionalGeneration.from_pretrained(trained),
    )
    model.resize_token_embeddings(len(stock), mean_resizing=False)
    for part in (model, stock):
        part.save_pretrained(tmp_path / "by-hand")
    cli("import-checkpoint", tmp_path / "by-hand", "--out", tmp_path / "imported").succeeded()
    tiny.draw((4, 2, 7)).save(chart)

    tokenizers = {prompted: AutoTokenizer.from_pretrained(prompted), tmp_path / "imported": stock}
    code = "".join(TOKENIZING.format(str(folder), TEXT) for folder in tokenizers) + card_code(prompted, chart)
    lines = in_transformers_4("-c", code).split("\n", 4)
    expected = [f"{(ids := each(TEXT).input_ids)} {each.decode(ids)!a}" for each in tokenizers.values()]
    assert lines[:4] == [expected[0], expected[0], expected[1], expected[1]]
    assert lines[4].split() == str(ChartReader.from_pretrained(prompted, precision="fp32").read(chart)[0]).split()


def test_the_docs_onnx_export_reads_a_chart(trained, tmp_path):
    docs, chart, onnx = (ROOT / "docs" / "machines.md").read_text(), tmp_path / "chart.png", tmp_path / "onnx"
    words = re.search(r"optimum-cli (export .*)", docs)[1].split()
    places = {"runs/first/best": trained, "first-onnx": onnx}
    in_transformers_4("-m", "optimum.commands.optimum_cli", *(places.get(word, word) for word in words))
    tiny.draw((4, 2, 7)).save(chart)
    model = "Pix2StructForConditionalGeneration.from_pretrained(folder)"
    code = card_code(trained, chart).replace(model, f"ORTModelForPix2Struct.from_pretrained({str(onnx)!r})")
    assert "ORTModel" in code
    written = in_transformers_4("-c", f"from optimum.onnxruntime import ORTModelForPix2Struct\n{code}")
    assert written.strip() == tiny.table((4, 2, 7)).to_text()
