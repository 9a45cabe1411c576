"""What `deplot-ft predict` does, printing what plain_predict.py prints. Its one argument is predict.py's job."""

import json
import sys
import time

from deplot_ft import ChartReader
from deplot_ft.inference import drafts


def main(images: list[str], model: str, max_tokens: int, precision: str, rounds: int, use_drafts: bool) -> None:
    if not use_drafts:
        drafts.LONGEST_DRAFT = 0
    reader, written = ChartReader.from_pretrained(model, max_tokens=max_tokens, precision=precision), {}
    generate = reader.runner.generate

    def noting_tokens(*arguments):
        for position, generation in generate(*arguments):
            written[position] = generation.tokens
            yield position, generation

    reader.runner.generate = noting_tokens
    for _ in range(rounds):
        started = time.perf_counter()
        reader.read(images)
    print(json.dumps([time.perf_counter() - started, [written[position] for position in range(len(images))]]))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
