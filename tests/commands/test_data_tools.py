"""`check` and `vocab`."""

import shutil

from PIL import Image

from deplot_ft.sources.find import open_records
from tests import tiny


def test_clean_data_passes_the_check_on_any_number_of_workers_without_weights(cli, untrained, charts, tmp_path):
    model = shutil.copytree(untrained, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    one, two = (
        cli("check", "--data", charts, "--model", model, "--json", "--workers", n).succeeded().json for n in (1, 2)
    )
    assert one == two
    assert (one["count"], one["findings"], one["target_tokens"]["longest"]) == (600, [], 19)


def test_check_counts_and_names_each_kind_of_fault(cli, untrained, tmp_path):
    data = tiny.write_charts(tmp_path / "data", [(0, digit) for digit in range(10)] + [(1, 1), (1, 2)])
    images, targets = data / "images", data / "targets"
    (images / "00.png").unlink()
    (images / "01.png").write_bytes(b"corrupt")
    (targets / "02.csv").write_text("k,v\na,1,2")
    (targets / "03.csv").write_text("k,v\n" + "a,1\n" * 30)
    (targets / "04.csv").write_text("k,v\n서울특별시,부산광역시\n대구광역시", encoding="utf-8")
    (targets / "05.csv").write_text("A caption\nk,v\nname,kg\na,1")
    tiny.draw((0, 6)).resize((480, 480)).save(images / "06.png")
    shutil.copy(images / "07.png", images / "08.png")
    Image.new("RGB", (48, 48)).save(images / "09.png")
    for part in (images / "11.png", targets / "11.csv"):
        shutil.copy(part, part.with_stem("copy"))
    held_out = tiny.write_charts(tmp_path / "held-out", [(1, 2), (1, 3)])

    finished = cli("check", "--data", data, "--val-data", held_out, "--model", untrained, "--json")
    assert finished.status == 2
    found = {finding["code"]: " ".join(finding["examples"]) for finding in finished.json["findings"]}
    expected = {
        "unpaired": "00",
        "unreadable": "01",
        "ragged": "02",
        "too_long": "03",
        "short_rows": "04",
        "bytes": "04",
    }
    expected |= {
        "captions": "05",
        "illegible": "06",
        "conflict": "08",
        "blank": "09",
        "duplicate": "copy",
        "leak": "12",
    }
    expected["second_header"] = "05"
    assert found.keys() == expected.keys()
    assert [code for code, name in expected.items() if name not in found[code]] == []
    assert "error: 1 × ragged" in cli("check", "--data", data, "--model", untrained).out


def test_vocab_proposes_letters_and_measures_them_on_targets_that_it_held_out(cli, deplot, tmp_path):
    data = tiny.write_charts(
        tmp_path / "data", [(1, 2), (3, 4), (5, 6)], lambda digits: tiny.table(digits, ("춘천", "강릉"))
    )
    held_out = open_records(data)[1].target
    held_out.write_text((table := tiny.table((7, 8), ("릉춘", "똠똠"))).to_csv(), encoding="utf-8")
    said = cli("vocab", "--data", data, "--out", tmp_path / "tokens.txt").succeeded().out
    tokens = (tmp_path / "tokens.txt").read_text(encoding="utf-8").split()
    assert {"춘", "릉"} <= set(tokens) <= set("춘천강릉")
    before, after = (len(codec.encode(table.to_text())) for codec in (deplot.codec, deplot.codec.extended(tokens)))
    assert f"from {before:.1f} to {after:.1f} tokens" in said and after < before
    cli("vocab", "--data", data, "--out", tmp_path / "tokens.txt").refused("exists")


def test_a_sample_is_seeded_and_says_that_it_is_one(cli, untrained, tmp_path):
    data = tiny.write_charts(tmp_path / "data", tiny.all_digits()[:40])
    for image in (data / "images").iterdir():
        image.write_bytes(b"corrupt")
    check = ["check", "--data", data, "--model", untrained, "--sample", 5]
    first, again, other = (cli(*check, "--json", "--seed", seed).json for seed in (0, 0, 1))
    assert first == again != other
    assert (first["count"], first["total"], first["findings"][0]["count"]) == (5, 40, 5)
    assert "5 records, a sample of 40" in cli(*check).out
