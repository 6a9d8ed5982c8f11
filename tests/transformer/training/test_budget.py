"""Setting up and compiling never cost a run its training."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from transformer.config import Budget
from transformer.devices import can_compile
from transformer.training import loop
from transformer.training.train import train

from ..conftest import plan


@pytest.fixture
def clock(monkeypatch):
    """The loop's time, in which each step takes one second and nothing else takes any."""

    def step(trainer, total_loss):
        now.seconds += 1
        return real_step(trainer, total_loss)

    now, real_step = SimpleNamespace(seconds=1000.0), loop.Trainer.step
    for module in ("loop", "clock"):
        monkeypatch.setattr(f"transformer.training.{module}.time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(loop.Trainer, "step", step)
    return now


@pytest.mark.parametrize(("setup_seconds", "steps"), [(0, 60), (10, 50), (14, 46), (180, 46)])
def test_setting_up_takes_a_quarter_of_the_minutes_at_most(tokens, clock, setup_seconds, steps):
    reports = []
    train(tokens, plan(tokens, Budget(minutes=1)), report=reports.append, started=clock.seconds - setup_seconds)
    assert reports[-1].step == steps


@pytest.mark.slow
@pytest.mark.skipif(not can_compile("cpu"), reason="needs a C++ compiler")
def test_a_run_whose_compiler_fails_says_so_and_trains(tmp_path):
    code = (
        "import transformer; reports = []; "
        "transformer.fit('To be or not. ' * 99, steps=30, compile=True, device='cpu', report=reports.append); "
        "print(reports[-1].step, reports[-1].loss < reports[0].loss, *(each.warning for each in reports))"
    )
    broken = os.environ | {"CXX": "false", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=broken, text=True)
    assert output.startswith("30 True Training goes on uncompiled")
    assert output.count("uncompiled") == 1
