import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from deplot_ft.data.vocab import propose_tokens, read_tokens
from deplot_ft.support.errors import BadInput
from deplot_ft.tables import Table

TRICKY = [
    "서울2023년",
    "</s>",
    "<pad>",
    "<unk>",
    "<0x41>",
    "▁",
    "5 €",
    "m²",
    "🙂",
    "<extra_id_0>",
    "\n",
    "\t",
    " ",
    "연도",
]
TEXT = st.lists(st.text(max_size=5) | st.sampled_from(TRICKY), max_size=6).map("".join)


@pytest.fixture(scope="module")
def extended(deplot):
    return deplot.codec.extended(["연도", "▁서울", "뷁"])


@pytest.fixture(scope="module")
def plain(extended):
    return extended.to_tokenizer()


@given(TEXT)
@example("a |  | b \n c")
def test_any_text_survives_and_decodes_alike_in_the_saved_tokenizer(extended, plain, text):
    ids = extended.encode(text)
    assert ids.index(extended.eos_id) == len(ids) - 1
    assert extended.pad_id not in ids
    assert extended.decode(ids) == re.sub(" +", " ", text).strip(" ")
    assert plain.decode(ids[:-1]) == extended.decode(ids)


@given(st.text("abcdefghijklmnop THE0123456789.,%-$|()é", max_size=60))
def test_text_that_the_stock_tokenizer_can_spell_keeps_its_ids(extended, stock, text):
    assert extended.encode(text) == stock(text.strip()).input_ids


@pytest.fixture(scope="module")
def stock(deplot):
    return AutoTokenizer.from_pretrained(deplot.path)


def test_newlines_and_their_byte_spelling_give_the_ids_that_deplot_was_trained_on(deplot, stock):
    spelt = "Year | Sales <0x0A> 2020 | 5"
    for text in (spelt, "Year | Sales\n2020 | 5"):
        assert deplot.codec.encode(Table.from_text(text).to_text()) == stock(spelt).input_ids


def test_a_new_token_is_used_inside_a_word_without_spaces(deplot, extended):
    ids = extended.encode("x연도y")
    assert extended.ids["연도"] == len(deplot.codec) == 50_244
    assert extended.ids["연도"] in ids
    assert extended.decode(ids) == "x연도y"


def test_a_whole_vocabulary_adds_only_what_is_missing(deplot, stock, tmp_path):
    known = sorted(stock.get_vocab(), key=stock.get_vocab().get)
    (tmp_path / "all.txt").write_text("\n".join([*known, "뷁", "연도", "뷁"]), encoding="utf-8")
    assert read_tokens(str(tmp_path / "all.txt"), deplot.codec) == ["뷁", "연도"]


@pytest.mark.parametrize(
    "text", ["\ufeff뷁\r\n\r\n 연도 \r\n", "뷁\t-3.5\n연도\t0\n", "##뷁\n연도", "뷁 연도", "뷁\n연도"]
)
def test_a_token_list_reads_the_same_however_it_was_saved(deplot, tmp_path, text):
    (tmp_path / "tokens.txt").write_bytes(text.encode())
    assert read_tokens(str(tmp_path / "tokens.txt"), deplot.codec) == ["뷁", "연도"]


def test_the_korean_list_is_found_by_name_and_spares_the_bytes(deplot):
    codec = deplot.codec.extended(read_tokens("korean", deplot.codec))
    assert any(map(deplot.codec.is_byte, deplot.codec.encode("춘천 닭갈비")))
    assert not any(map(codec.is_byte, codec.encode("춘천 닭갈비")))
    with pytest.raises(BadInput, match="korean"):
        read_tokens("klingon", deplot.codec)


def test_proposed_tokens_are_letters_and_shared_stems_and_never_labels_digits_or_known_words(deplot):
    texts = [f"춘천{ending} | 강릉 | 2023년 | Sales | café" for ending in "시군역댐항"] * 3
    tokens = propose_tokens(texts, deplot.codec.extended([]), most=100, min_count=2)
    assert {"▁춘천", "릉"} <= set(tokens)
    assert [token for token in tokens if len(token) > 2] == ["▁춘천"]
    assert not any(char.isascii() for token in tokens for char in token)
