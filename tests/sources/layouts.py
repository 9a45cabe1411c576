"""Data sets as other programs keep them. Each is written into a folder, with these splits."""

import io
import json
import tarfile

import datasets

from deplot_ft.sources.find import open_records
from tests import tiny

SPLITS = {"train": [(1, 2), (3, 4)], "val": [(5, 6)], "test": [(7, 8)]}


def pairs(charts):
    return sorted((str(tiny.table(digits)), tiny.draw(digits).tobytes()) for digits in charts)


def contents(source, **options):
    records = open_records(source, **options)
    return sorted((str(record.references()[0]), record.load_image().tobytes()) for record in records)


def png(digits):
    tiny.draw(digits).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_lines(path, rows):
    return write(path, "\n".join(map(json.dumps, rows)))


def rows_beside(folder, charts, **more):
    """Their images are written there."""
    files = [write(folder / f"{digits[0]}.png", png(digits)) for digits in charts]
    return [{"file_name": f.name, "text": str(tiny.table(d)), **more} for f, d in zip(files, charts, strict=True)]


def dataset(charts, **more):
    rows = [{"image": {"bytes": png(d), "path": None}, "text": str(tiny.table(d)), **more} for d in charts]
    return datasets.Dataset.from_list(rows).cast_column("image", datasets.Image())


def parquet_files(root, name="{}.parquet"):
    for split, charts in SPLITS.items():
        dataset(charts).to_parquet(write(root / name.format(split), ""))


def hub_download(root):
    parquet_files(root, "data/{}-00000-of-00001.parquet")
    write(root / "README.md", "---\nlicense: mit\n---\n# Charts")


def hub_conversion(root):
    parquet_files(root, "default/{}/0000.parquet")


def splits_in_the_card(root):
    for number, charts in enumerate(SPLITS.values()):
        dataset(charts).to_parquet(write(root / f"part{number}-a.parquet", ""))
    files = [{"split": split, "path": f"part{number}-*"} for number, split in enumerate(SPLITS)]
    write(root / "README.md", f"---\nconfigs: {json.dumps([{'config_name': 'default', 'data_files': files}])}\n---\n")


def saved_splits(root):
    datasets.DatasetDict({split: dataset(charts) for split, charts in SPLITS.items()}).save_to_disk(str(root))


def parquet_column(root):
    parts = [dataset(charts, split=split) for split, charts in SPLITS.items()]
    datasets.concatenate_datasets(parts).to_parquet(write(root / "all.parquet", ""))


def manifest_column(root):
    rows = [row for split, charts in SPLITS.items() for row in rows_beside(root, charts, Split=split)]
    write_lines(root / "metadata.jsonl", rows)


def manifests(root):
    for split, charts in SPLITS.items():
        write_lines(root / f"{split}.jsonl", rows_beside(root, charts))


def image_folders(root):
    for split, charts in SPLITS.items():
        write_lines(root / split / "metadata.jsonl", rows_beside(root / split, charts))


def whole_folders(root):
    for split, charts in SPLITS.items():
        tiny.write_charts(root / split, charts)


def inner_folders(root, image="images/{}/{}.png", target="targets/{}/{}.csv"):
    for split, charts in SPLITS.items():
        for digits in charts:
            write(root / image.format(split, digits[0]), png(digits))
            write(root / target.format(split, digits[0]), tiny.table(digits).to_csv())


def side_by_side(root):
    inner_folders(root, "{}2021/{}.png", "{}2021/{}.csv")


def annotations(root):
    for split, charts in SPLITS.items():
        for digits in charts:
            write(root / f"plots/{split}/{digits[0]}.png", png(digits))
            told = {"img": f"{digits[0]}.png", "csv": tiny.table(digits).to_csv().replace(",", "\t")}
            write(root / f"jsons/{split}/{digits[0]}.json", json.dumps(told))


def shards(root):
    for split, charts in SPLITS.items():
        with tarfile.open(write(root / f"charts-{split}-00.tar", ""), "w") as shard:
            for digits in charts:
                for field, content in (("png", png(digits)), ("csv", tiny.table(digits).to_csv().encode())):
                    member = tarfile.TarInfo(f"{digits[0]}.{field}")
                    member.size = len(content)
                    shard.addfile(member, io.BytesIO(content))
