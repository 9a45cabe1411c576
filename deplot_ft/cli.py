"""The command line. A job is imported only once its flags have parsed, so `--help` answers at once."""

import io
import json
import os
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, NoReturn

from deplot_ft import config as configs
from deplot_ft.errors import BadInput, DeplotError
from deplot_ft.flags import parse, parse_training, pick_command
from deplot_ft.ranks import find_place, has_joined

INTERRUPTED = 130
WAIT_FOR_MAIN_SECONDS = 5


def _train(words: Sequence[str]) -> int:
    config = parse_training(words)
    result = import_module("deplot_ft.api").train(config)
    if config.plan or config.json:
        _show(result, config.json)
    return 0


def _predict(words: Sequence[str]) -> int:
    config = parse(configs.PredictConfig, "predict", words)
    import_module("deplot_ft.api").predict(config)
    return 0


def _evaluate(words: Sequence[str]) -> int:
    config = parse(configs.EvaluateConfig, "evaluate", words)
    evaluation = import_module("deplot_ft.api").evaluate(**vars(config))
    _show(evaluation, config.json)
    return int(evaluation.verdict == "broken")


def _check(words: Sequence[str]) -> int:
    config = parse(configs.CheckConfig, "check", words)
    audit = import_module("deplot_ft.jobs.audit").run(config)
    _show(audit, config.json)
    return 0 if audit.ok else BadInput.exit_status


def _diagnose(words: Sequence[str]) -> int:
    config = parse(configs.DiagnoseConfig, "diagnose", words)
    diagnosis = import_module("deplot_ft.jobs.diagnosis").run(config)
    _show(diagnosis, config.json)
    return int(diagnosis.verdict == "broken")


def _writes_files(settings: type, command: str, job: str) -> Callable[[Sequence[str]], int]:
    def run(words: Sequence[str]) -> int:
        config: Any = parse(settings, command, words)
        print(import_module(f"deplot_ft.jobs.{job}").run(config))
        return 0

    return run


def _launch(words: Sequence[str]) -> int:
    return import_module("deplot_ft.launch.command").run(words)


def _show(result: Any, as_json: bool) -> None:
    if find_place().rank == 0:
        print(json.dumps(result.to_json(), indent=2) if as_json else result)


COMMANDS: dict[str, tuple[Callable[[Sequence[str]], int], str | None]] = {
    "train": (_train, configs.TrainConfig.__doc__),
    "predict": (_predict, configs.PredictConfig.__doc__),
    "evaluate": (_evaluate, configs.EvaluateConfig.__doc__),
    "check": (_check, configs.CheckConfig.__doc__),
    "vocab": (_writes_files(configs.VocabConfig, "vocab", "vocabulary"), configs.VocabConfig.__doc__),
    "synth": (_writes_files(configs.SynthConfig, "synth", "synth"), configs.SynthConfig.__doc__),
    "diagnose": (_diagnose, configs.DiagnoseConfig.__doc__),
    "import-checkpoint": (
        _writes_files(configs.ImportConfig, "import-checkpoint", "legacy"),
        configs.ImportConfig.__doc__,
    ),
    "launch": (_launch, "Train under Slurm, over ssh, or on a cloud."),
}


def run(words: Sequence[str]) -> int:
    """Gives the exit status: 0 done, 1 the model or the run is broken, 2 bad input."""
    summaries = {name: summary for name, (_, summary) in COMMANDS.items()}
    try:
        command = pick_command(words, summaries, prog="deplot-ft", description=import_module("deplot_ft").__doc__)
        return COMMANDS[command][0](words[1:])
    except SystemExit as error:  # The parser has spoken.
        _let_main_speak_first()
        return int(error.code or 0)
    except DeplotError as error:
        _report(error)
        return error.exit_status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # `| head` has seen enough.
        return 0
    except OSError as error:
        if error.filename is None:
            raise
        _report(
            BadInput(f"{error.filename} cannot be used ({error.strerror}). Check the path, its rights and the disk.")
        )
        return BadInput.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED


def _report(error: DeplotError) -> None:
    # Before the ranks have met, each has only read the same flags and files, and has met the same fault.
    is_shared = error.shared or not has_joined()
    rank = find_place().rank
    if rank == 0:
        print(f"error: {error}", file=sys.stderr, flush=True)
    elif is_shared:
        _let_main_speak_first()
    else:
        print(f"error on rank {rank}: {error}", file=sys.stderr, flush=True)


def _let_main_speak_first() -> None:
    """A launcher ends every rank as soon as one fails."""
    if find_place().rank > 0:
        time.sleep(WAIT_FOR_MAIN_SECONDS)


def main(words: Sequence[str] | None = None) -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A table is UTF-8, in a pipe as in a file.
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        status = run(sys.argv[1:] if words is None else words)
    except Exception:
        traceback.print_exc()
        status = 1
    if status and has_joined():  # An orderly exit could wait on a collective that the other ranks are in.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
