"""What the hardware can do."""

import os
import platform
import re
import shutil
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import torch

from .config import check_device_name
from .errors import UserError, require


def choose_device(name: str = "auto") -> str:
    """The named device, which must exist, or the best one here."""
    check_device_name(name)
    if name == "cpu":
        return name
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())] if torch.cuda.is_available() else []
    gpus = [card for card in cards if _is_supported(card)]
    if cards and name.startswith("cuda") and (card := "cuda:0" if name == "cuda" else name) in cards:
        require(
            card in gpus,
            f"This build of torch cannot run on {torch.cuda.get_device_name(card)}, which is too old for it. "
            "Install a build for an older CUDA, or use --device cpu.",
        )
    present = ["cuda"] if "cuda:0" in gpus else []
    present += [*gpus, "mps", "cpu"] if torch.backends.mps.is_available() else [*gpus, "cpu"]
    require(name in ("auto", *present), f"This machine has no '{name}' device. Use {' or '.join(present)}.")
    return present[0] if name == "auto" else name


def _is_supported(card: str) -> bool:
    """A build of torch has kernels for the architectures from some generation on. AMD's builds list none of these."""
    built_for = [int(number) for number in re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    major, minor = torch.cuda.get_device_capability(card)
    return 10 * major + minor >= min(built_for, default=0)


def gains_from_bfloat16(device: str) -> bool:
    if device == "cpu":
        features = torch.cpu.get_capabilities()
        return bool(features.get("avx512_bf16") or features.get("amx_bf16"))
    return device != "mps" and torch.cuda.get_device_capability(device) >= (8, 0)


def can_compile(device: str) -> bool:
    """torch.compile builds Python extensions: C++ for a CPU, and C with Triton for a GPU."""
    if device == "mps" or platform.system() != "Linux" or not Path(sysconfig.get_path("include"), "Python.h").exists():
        return False
    if device == "cpu":
        return bool(shutil.which(os.environ.get("CXX", "g++")))
    return bool(find_spec("triton") and shutil.which(os.environ.get("CC", "gcc")))


def training_flops(device: str, bfloat16: bool, width: int) -> float:
    """Roughly the operations a second that a compiled network of this width reaches here.

    A formula, not a measurement: a busy machine must not get a different model.
    """
    # The narrower the network, the more of its time goes on other things than multiplying matrices.
    if device == "cpu":
        peak, half_speed_width = (380e9, 160) if bfloat16 else (93e9, 64)
        peak *= torch.get_num_threads() ** 0.8
    elif device == "mps":
        peak, half_speed_width = 2e12, 256
    else:
        peak, half_speed_width = (1500e9, 512) if bfloat16 else (200e9, 256)
        peak *= torch.cuda.get_device_properties(device).multi_processor_count
    return peak * width / (width + half_speed_width)


def memory_of(device: str) -> int:
    """All of its bytes, and not those that are free now: a busy machine must not get a different plan."""
    if device.startswith("cuda"):
        return torch.cuda.get_device_properties(device).total_memory
    if device == "mps":
        return torch.mps.recommended_max_memory()
    import psutil

    limit = Path("/sys/fs/cgroup/memory.max")  # a container's
    allowed = limit.read_text(encoding="utf-8").strip() if limit.exists() else ""
    return min(psutil.virtual_memory().total, int(allowed) if allowed.isdigit() else 2**63)


def seed_dropout(device: str, seed: int) -> None:
    """torch.manual_seed would seed every kind of device, which is too slow to do at each step."""
    if device == "cpu":
        torch.default_generator.manual_seed(seed)
    elif device == "mps":
        torch.mps.manual_seed(seed)
    else:
        with torch.cuda.device(device):  # or it would seed the current GPU, which need not be this one
            torch.cuda.manual_seed(seed)


@contextmanager
def explaining_full_memory(batch_size: int) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not re.search("out of memory|allocate memory|bad_alloc", str(error)):
            raise
        raise UserError(
            f"Out of memory, with {batch_size:,} examples in a batch. "
            "Raise accumulation, which gives the same result in less memory, or lower batch_size or width."
        ) from None
