import ast
from pathlib import Path


def listed_files(dry_run):
    names = [line.removeprefix("#   ") for line in dry_run.split("\n") if line.startswith("#   ")]
    return [Path(name if name.startswith("/") else ast.literal_eval(name)) for name in names]
