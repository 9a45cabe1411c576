"""Which device a process computes on, and why a GPU cannot be used."""

import os
import re
import shutil
import subprocess

import torch

from deplot_ft.runtime.ranks import Ranks
from deplot_ft.support.errors import BadInput

_INSTALL = "`pip install uv && uv pip install --reinstall-package torch torch --torch-backend={}`"


def claim_device(choice: str | torch.device, ranks: Ranks) -> torch.device:
    """`choice` is auto, cpu, cuda or cuda:N."""
    if not (named := re.fullmatch(r"(auto|cpu|cuda)(?::(\d+))?", str(choice))):
        raise BadInput(f"The device {choice} is not supported. Use auto, cpu or cuda.")
    if named[1] == "cpu" or (named[1] == "auto" and (_accelerate_wants_cpu() or not has_usable_gpu())):
        return torch.device("cpu")
    if not has_usable_gpu():
        raise BadInput(f"--device cuda needs a GPU, but {why_no_gpu()} To run without one, pass --device cpu.")
    gpus = torch.cuda.device_count()
    index = int(named[2] or next(filter(_has_kernels, (torch.cuda.current_device(), *range(gpus)))))
    if ranks.size > 1:
        # Slurm may show each task only its own GPU.
        is_slurm_task = "SLURM_STEP_ID" in os.environ and os.environ.get("SLURM_LOCALID") == str(ranks.local_rank)
        if ranks.local_rank >= gpus and not (gpus == 1 and is_slurm_task):
            raise BadInput(f"LOCAL_RANK {ranks.local_rank} has no GPU: there are {gpus}. Start one process for each.")
        torch.cuda.set_device(index := ranks.local_rank % gpus)
    elif index >= gpus:
        raise BadInput(f"The device {choice} does not exist: there are {gpus} GPUs, counted from 0.")
    if not _has_kernels(index):
        raise BadInput(f"GPU {index} cannot be used: {_why_no_kernels(index)} Or hide it with CUDA_VISIBLE_DEVICES.")
    _allow_for_consumer_gpus()
    # cuDNN plans its attention anew for each shape, and label and patch counts change with every batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda", index)


def has_usable_gpu() -> bool:
    return torch.cuda.is_available() and any(map(_has_kernels, range(torch.cuda.device_count())))


def unexpected_cpu(choice: str | torch.device, device: torch.device) -> str | None:
    """A warning, if `auto` has chosen the CPU where the user seems to count on a GPU."""
    if choice != "auto" or device.type != "cpu" or _accelerate_wants_cpu():
        return None
    # `accelerate launch --multi_gpu` leaves no variable of its own, but only it sets both of these.
    is_multi_gpu_launch = {"ACCELERATE_MIXED_PRECISION", "TORCHELASTIC_RUN_ID"} <= os.environ.keys()
    if is_multi_gpu_launch or (not _are_gpus_hidden() and (torch.cuda.is_available() or _listed_gpu())):
        return f"Running on the CPU, which is far slower than a GPU: {why_no_gpu()} --device cpu turns this notice off."
    return None


def why_no_gpu() -> str:
    """The cause and the cure."""
    if _are_gpus_hidden():
        return "CUDA_VISIBLE_DEVICES hides every GPU. Unset it."
    if torch.cuda.is_available():
        return _why_no_kernels(torch.cuda.current_device())
    gpu, cure = _listed_gpu(), _INSTALL.format("auto")
    if not torch.version.cuda:
        found = f"cannot use the {gpu}" if gpu else "`nvidia-smi` lists no GPU"
        return f"torch {torch.__version__} is a CPU build, and {found}. On a machine with a GPU, run {cure}."
    if gpu:
        return f"the {gpu} cannot run this torch's CUDA {torch.version.cuda}. Update the driver, or run {cure}."
    return "`nvidia-smi` lists no GPU. Check the NVIDIA driver; start a Docker container with `--gpus all`."


def _accelerate_wants_cpu() -> bool:
    return os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true", "yes")


def _are_gpus_hidden() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")


def _built_for(kind: str) -> list[tuple[int, int]]:
    """Architectures: `sm` of compiled kernels, and `compute` of those that the driver can compile for later GPUs."""
    return [divmod(int(number), 10) for number in re.findall(rf"{kind}_(\d+)", " ".join(torch.cuda.get_arch_list()))]


def _has_kernels(index: int) -> bool:
    """`is_available` is true even for a GPU that this build has none for, such as a V100 under CUDA 13."""
    gpu, compiled = torch.cuda.get_device_capability(index), _built_for("sm")
    # A compiled kernel runs on later GPUs of its own generation alone. ROCm's builds list none.
    is_compiled = any(built[0] == gpu[0] and built <= gpu for built in compiled)
    return is_compiled or not compiled or any(built <= gpu for built in _built_for("compute"))


def _why_no_kernels(index: int) -> str:
    is_old = torch.cuda.get_device_capability(index) < max(_built_for("sm"), default=(0, 0))
    verb, backend = ("no longer supports", "cu126") if is_old else ("does not yet support", "auto")
    return f"torch {torch.__version__} {verb} the {torch.cuda.get_device_name(index)}. Run {_INSTALL.format(backend)}."


def _allow_for_consumer_gpus() -> None:
    """As `accelerate launch` does. Under an older driver, RTX 40 cards cannot reach each other's memory."""
    # One is enough: Accelerate counts all that `nvidia-smi` lists, hidden ones too. It takes seconds to import.
    if any("RTX 40" in torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())):
        from accelerate.utils import check_cuda_p2p_ib_support

        if not check_cuda_p2p_ib_support():
            os.environ.setdefault("NCCL_P2P_DISABLE", "1")
            os.environ.setdefault("NCCL_IB_DISABLE", "1")


def _listed_gpu() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True)
    first = listed.stdout.strip().partition("\n")[0]
    return first.replace(", ", " with driver ") if first and not listed.returncode else None
