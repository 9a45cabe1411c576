"""How much memory there is, how much was used, and running out of it."""

import ctypes
import gc
import os
import platform
import re
import resource
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from deplot_ft.support.errors import BrokenRun

SHARED_MEMORY = Path("/dev/shm")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
_LARGEST_REUSED_BLOCK = 32 * 2**20  # The most that glibc allows.
_KERNELS_KEPT = 64  # Enough for a layer, so that the next one finds them.


def reuse_freed_memory() -> None:
    """glibc returns each large block to the system, and the next tensor then pays a page fault for every 4 kB."""
    if platform.libc_ver()[0] != "glibc" or "MALLOC_MMAP_THRESHOLD_" in os.environ:
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
    mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    # Larger tensors come in huge pages. torch reads this once, at its first allocation.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def keep_few_kernels() -> None:
    """In bf16 a CPU compiles a kernel for each shape, and two caches keep 1,024. Training's shapes seldom come again.

    Each cache reads its size once, at the first product.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(_KERNELS_KEPT))


def return_freed_memory() -> None:
    """Before another kind of work. It cannot reuse the blocks that the last left behind, and would add to them."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def free_gpu_bytes(device: torch.device) -> int:
    """With what torch holds in reserve and does not use."""
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)


def free_shared_bytes() -> float:
    return shutil.disk_usage(SHARED_MEMORY).free if SHARED_MEMORY.is_dir() else float("inf")


def peak_bytes(device: torch.device) -> int:
    """The most that this process has held on the device."""
    if device.type == "cuda":
        return torch.cuda.max_memory_reserved(device)
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux a process inherits `ru_maxrss` from the one that started it.
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def is_out_of_memory(error: BaseException) -> bool:
    # Only torch's own GPU allocator raises its OutOfMemoryError. The CPU's, CUDA and cuBLAS raise a RuntimeError.
    signs = ("allocate memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


@contextmanager
def out_of_memory_advice(advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if is_out_of_memory(error):
            raise BrokenRun(f"Out of memory. {advice}") from error
        raise
