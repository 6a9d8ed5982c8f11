"""Tune the C library's allocator for training. This lasts for the life of the process, so only training does it."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # as in glibc's malloc.h


def keep_freed_memory() -> None:
    """Stop glibc handing each step's buffers back to the system: fetching them again costs a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_MMAP_MAX, 0)
