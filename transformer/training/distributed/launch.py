"""Run a training job on several processes, through torchrun. Each runs `rank_main`."""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from ... import models
from ...config import TrainingConfig
from ...errors import UserError
from ..loop import Progress
from ..plan import Plan

LOOPBACK = "lo0" if platform.system() == "Darwin" else "lo"
STORE_VARIABLE = "HUSTINGS_RANKS_STORE"  # where the ranks of a single host meet


def torchrun_arguments(config: TrainingConfig, host: object) -> list[str]:
    """For the host with this number. All but host 0 need nothing else: the job is sent to them."""
    if config.hosts > 1:
        address, _, port = config.first_host.rpartition(":")
        meeting = [
            f"--nnodes={config.hosts}",
            f"--node-rank={host}",
            f"--master-addr={address}",
            f"--master-port={port}",
        ]
    else:
        # torch's TCP store listens on every interface, whatever address it is given. A file needs no port.
        meeting = [
            "--rdzv-backend=c10d",
            "--rdzv-conf=store_type=file",
            "--rdzv-endpoint=rendezvous",
            "--local-addr=127.0.0.1",
        ]
    return [*meeting, f"--nproc-per-node={config.processes}", "-m", f"{__package__}.rank_main"]


def train_on_ranks(
    tokens: Path,
    plan: Plan,
    parent: models.AnyModel | None,
    report: Callable[[Progress], None],
    started: float,
    checkpoint: Path | None,
) -> models.AnyModel:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if parent:
            parent.save(folder / "parent")
        (folder / "plan.json").write_text(plan.as_json(), encoding="utf-8")
        job = {
            "tokens": str(tokens.resolve()),
            "checkpoint": checkpoint and str(checkpoint.resolve()),
            "started": started,
        }
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        _run(folder, plan.training, report)
        if parent and not (folder / "model").exists():  # training did not improve on it
            parent.network.to(plan.device)
            return parent
        return models.load(folder / "model", plan.device)


def _run(folder: Path, config: TrainingConfig, report: Callable[[Progress], None]) -> None:
    variables = {
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // config.processes)),
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[3])])),
    }
    if config.hosts == 1:
        variables |= {STORE_VARIABLE: str(folder / "store"), "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
        if os.name == "posix":
            variables |= {"GLOO_SOCKET_IFNAME": LOOPBACK, "NCCL_SOCKET_IFNAME": LOOPBACK}
    command = [sys.executable, "-m", "torch.distributed.run", *torchrun_arguments(config, 0), str(folder)]
    with (folder / "log").open("wb") as log:
        ranks = subprocess.Popen(command, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, stderr=log)
    try:
        for line in ranks.stdout or ():
            message = json.loads(line) if line.startswith(b"{") else {}
            if "error" in message:
                raise UserError(message["error"])
            if message:
                report(Progress(**message))
        if ranks.wait():
            raise RuntimeError(f"torchrun failed:\n{(folder / 'log').read_text(errors='replace')[-4000:]}")
    finally:
        with ranks:
            ranks.terminate()
