"""Lets the process reuse the memory of freed tensors."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
_LARGEST_REUSED_BLOCK = 32 * 2**20  # The most that glibc allows.


def reuse_freed_memory() -> None:
    """glibc returns each large block to the system, and the next tensor then pays a page fault for every 4 kB."""
    if platform.libc_ver()[0] != "glibc" or "MALLOC_MMAP_THRESHOLD_" in os.environ:
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
    mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
    # Larger tensors come in huge pages. torch reads this once, at its first allocation.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
