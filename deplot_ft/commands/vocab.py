"""`vocab`: proposes tokens from the targets, and says how much shorter they get."""

from pathlib import Path
from statistics import fmean

from deplot_ft.data.scan import scan
from deplot_ft.data.vocab import propose_tokens
from deplot_ft.model.folder import ModelFolder
from deplot_ft.settings.config import VocabConfig
from deplot_ft.sources.find import open_records
from deplot_ft.support.console import plural, progress
from deplot_ft.support.errors import BadInput, first_of
from deplot_ft.support.files import require_writable, write_text

TARGETS_READ = 50_000  # A token that this many targets never use is not worth a row.
HELD_OUT_EVERY = 10


def run(config: VocabConfig) -> str:
    out = Path(config.out).expanduser()
    if out.is_dir() or (out.exists() and out.stat().st_size):
        raise BadInput(f"--out {out} exists. Remove it, or choose another file.")
    require_writable(out)
    records = open_records(config.data, config.text_format).sample(TARGETS_READ, seed=0)
    codec = ModelFolder.open(config.model, weights=False, revision=config.revision).codec.extended([])
    texts, problems = list[str](), list[str]()
    with progress("Reading targets", len(records)) as bar:
        for found in (scan(records, index) for index in range(len(records))):
            texts.append(found.text or "")
            problems += map(str, found.faults)
            bar.advance()
    if problems:
        raise BadInput(first_of(problems))

    held_out = texts[1::HELD_OUT_EVERY]
    del texts[1::HELD_OUT_EVERY]
    tokens = propose_tokens(texts, codec, config.size, config.min_count)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_text(out, "".join(f"{token}\n" for token in tokens))
    said = f"Wrote {plural(len(tokens), 'token')} to {out}."
    if not held_out:
        return said
    before, after = (fmean(len(each.encode(text)) for text in held_out) for each in (codec, codec.extended(tokens)))
    return (
        f"{said} Over {plural(len(held_out), 'target')} that they were not chosen from, the mean length goes from "
        f"{before:.1f} to {after:.1f} tokens, {1 - after / before:.0%} shorter."
    )
