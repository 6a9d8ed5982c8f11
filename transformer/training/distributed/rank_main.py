"""What torchrun runs on each rank. Rank 0 has the job's folder as its argument, and sends the others what they need."""

import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.torch
import torch
import torch.distributed as dist

from ... import models
from ...errors import UserError
from ..datasets import open_tokens
from ..loop import Progress
from ..plan import Plan
from ..train import train
from . import ranks
from .launch import STORE_VARIABLE

CHECKPOINT = "checkpoint.safetensors"


def main(scratch: Path) -> None:
    folder = Path(sys.argv[1]) if ranks.rank() == 0 else scratch
    job = json.loads((folder / "job.json").read_bytes()) if ranks.rank() == 0 else {}
    tokens, checkpoint = Path(job.get("tokens", folder / "tokens")), job.get("checkpoint", folder / CHECKPOINT)
    checkpoint = checkpoint and Path(checkpoint)
    files = _files_in(tokens, "tokens") | _files_in(folder / "parent", "parent") | {"plan.json": folder / "plan.json"}
    send(files | ({CHECKPOINT: checkpoint} if checkpoint and checkpoint.exists() else {}), to=scratch)

    plan = Plan.from_json((folder / "plan.json").read_text(encoding="utf-8"))
    if plan.device.startswith("cuda"):
        plan = replace(plan, device=f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(plan.device)
    parent = models.load(folder / "parent", "cpu") if (folder / "parent").exists() else None
    model = train(open_tokens(tokens), plan, parent, tell, job.get("started"), checkpoint)
    if ranks.rank() == 0 and model is not parent:
        model.save(folder / "model")


def _files_in(folder: Path, name: str) -> dict[str, Path]:
    return {f"{name}/{path.relative_to(folder).as_posix()}": path for path in folder.rglob("*") if path.is_file()}


def send(files: dict[str, Path], to: Path) -> None:
    """Rank 0's files, as bytes: hosts need share no disk, and nothing is unpickled."""
    packed = b""
    if ranks.rank() == 0:
        packed = safetensors.torch.save({name: _as_tensor(path.read_bytes()) for name, path in files.items()})
    size = int(ranks.of_rank_zero(len(packed)))
    data = _as_tensor(packed or bytes(size))
    dist.broadcast(data, 0)
    for name, content in safetensors.torch.load(data.numpy().tobytes()).items() if ranks.rank() else ():
        target = (to / name).resolve()
        target.relative_to(to.resolve())  # raises for a name that leads elsewhere
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.numpy().tobytes())


def _as_tensor(data: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


def tell(progress: Progress) -> None:
    """If the launcher has died, this fails, and so ends every rank."""
    if ranks.rank() == 0:
        print(json.dumps(asdict(progress)), flush=True)


def join_the_other_ranks() -> None:
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and dist.is_nccl_available() else "gloo"
    rank, count = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    store = dist.FileStore(os.environ[STORE_VARIABLE], count) if STORE_VARIABLE in os.environ else None
    dist.init_process_group(backend, store=store, rank=rank, world_size=count)


if __name__ == "__main__":
    join_the_other_ranks()
    try:
        with TemporaryDirectory() as temporary:
            main(Path(temporary))
    except (UserError, OSError) as error:
        print(json.dumps({"error": str(error)}), flush=True)
        sys.exit(1)
    dist.destroy_process_group()
