"""`launch slurm`: a batch file that saves before the time limit, requeues itself and resumes."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from deplot_ft.launch.shipping import call, changed_settings, safe_name, train_words
from deplot_ft.settings.config import TrainConfig
from deplot_ft.settings.fields import Settings, flag, setting
from deplot_ft.support.console import log
from deplot_ft.support.errors import BadInput
from deplot_ft.support.files import write_text
from deplot_ft.training.run_folder import RunFolder

BATCH_FILE = "train.sbatch"


@dataclass(frozen=True, kw_only=True)
class SlurmLaunch(Settings):
    """Submit a Slurm job that saves, requeues and resumes at its time limit."""

    nodes: int = setting(1, least=1)
    """How many nodes. All must see the working directory and this Python environment."""
    gpus_per_node: int = setting(0, least=0)
    """One task is started for each GPU. With 0, the training flag --processes sets the tasks on a node."""
    cpus_per_task: int | None = setting(None, least=1)
    """Default: 8 with GPUs, else the cluster's."""
    time: str = "24:00:00"
    """The time limit, after which the job requeues itself."""
    partition: str | None = None
    account: str | None = None
    mem: str | None = None
    """Memory on each node, such as 64G."""
    sbatch: str = ""
    """More options for sbatch, such as --sbatch='--qos=long --constraint=a100'."""
    save_seconds: int = setting(180, least=1, below=65536)
    """Save a checkpoint this many seconds before the time limit."""
    dry_run: bool = False
    """Print the batch file and submit nothing."""

    def launch(self, config: TrainConfig) -> int:
        out = Path(config.out).expanduser().absolute()
        if "\\" in str(out):
            raise BadInput(
                f"--out {out} holds a backslash, which Slurm drops from the path of its log. Choose another."
            )
        script = self.batch_file(config, out)
        if self.dry_run:
            print(script, end="")
            return 0
        with RunFolder(out).claimed(config.resume):  # The job always resumes, so another run must be refused now.
            write_text(out / BATCH_FILE, script)
        # The log's path is an argument, since it need not survive an #SBATCH line. Slurm expands each % in it.
        output = f"--output={str(out).replace('%', '%%')}/slurm-%j.log"
        cure = "Run this on a login node of the cluster."
        submitted = call(["sbatch", "--parsable", output, str(out / BATCH_FILE)], cure, stdout=subprocess.PIPE)
        if submitted.returncode:
            raise BadInput(f"sbatch refused {out / BATCH_FILE}, for the reason above. Change the launch flags.")
        job = submitted.stdout.strip().partition(";")[0]
        log.info(f"Submitted job {job}; its log is {out}/slurm-{job}.log")
        print(job)
        return 0

    def batch_file(self, config: TrainConfig, out: Path) -> str:
        settings = {**changed_settings(config), "out": str(out), "resume": True}
        settings.pop("processes", None)
        if self.gpus_per_node:
            settings.setdefault("device", "cuda")
        cpus = self.cpus_per_task or (8 if self.gpus_per_node else None)
        options = {
            "job_name": safe_name(out.name),
            "nodes": self.nodes,
            "ntasks_per_node": self.gpus_per_node or config.processes,
            "gpus_per_node": self.gpus_per_node,
            "cpus_per_task": cpus,
            "time": self.time,
            "partition": self.partition,
            "account": self.account,
            "mem": self.mem,
            "signal": f"B:USR1@{self.save_seconds}",
            "open_mode": "append",
        }
        directives = [f"{flag(name)}={value}" for name, value in options.items() if value]
        directives += ["--requeue", *self.sbatch.split()]
        # sbatch reads these lines by rules of its own, under which no quoting is safe.
        if unsafe := [word for word in directives if not re.fullmatch(r"--[a-z-]+(=[\w@%+=:,./&|*\[\]-]+)?", word)]:
            raise BadInput(
                f"{unsafe[0]!r} cannot go into an #SBATCH line. Write --option=value, without spaces or quotes."
            )
        header = "".join(f"#SBATCH {directive}\n" for directive in directives)
        srun = "srun --kill-on-bad-exit=1" + (f" --cpus-per-task={cpus}" if cpus else "")
        return f"""#!/bin/bash
{header}
cd {shlex.quote(str(Path.cwd()))} || exit 2
saved() {{ ls {shlex.quote(str(out / "checkpoints"))} 2> /dev/null; }}
before=$(saved)

out_of_time=
{srun} {shlex.quote(sys.executable)} {train_words(settings)} &
training=$!
trap 'out_of_time=1; kill -USR1 "$training"' USR1
# A trapped signal ends `wait` early.
while wait "$training"; status=$?; kill -0 "$training" 2> /dev/null; do :; done

# An attempt that saved nothing new would only repeat itself.
if [ -n "$out_of_time" ] && [ "$status" = 0 ] && [ "$(saved)" != "$before" ]; then
  echo 'Out of time: requeueing'
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
"""
