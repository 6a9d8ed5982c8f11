import errno
import threading
from pathlib import Path

import pytest

from tasks.tracking import uploader as uploader
from tasks.tracking.runs import Run
from tasks.tracking.training_log import TrainingLog
from tasks.tracking.uploader import Uploader

from ..conftest import artifact, eventually, here


@pytest.fixture(autouse=True)
def quick_rounds(monkeypatch):
    monkeypatch.setattr(uploader, "SECONDS", 0.01)


def failing(*codes):
    """Raises each code in turn, and then succeeds."""

    def send():
        send.tries += 1
        if send.tries <= len(codes):
            raise OSError(codes[send.tries - 1], "A fault")

    send.tries = 0
    return send


def test_faults_that_pass_do_not_end_the_final_wait():
    earlier, last = failing(errno.ENOSPC), failing(*[errno.ECONNRESET] * 40)
    with Uploader() as box:
        box.put("earlier", earlier)
        eventually(lambda: earlier.tries == 2)
        box.put("last", last)
        box.flush(patience=600)
    assert last.tries == 41


@pytest.mark.parametrize(("code", "patience"), [(errno.ENOSPC, 10**6), (errno.ECONNRESET, 0.5)])
def test_a_full_disk_is_raised_at_once_and_another_fault_when_patience_ends(code, patience):
    with Uploader() as box:
        box.put("last", failing(*[code] * 10**5))
        with pytest.raises(OSError, match=f"Errno {code}"):
            box.flush(patience)


def test_a_checkpoint_that_is_replaced_while_it_is_sent_arrives_whole(remote_mlflow, monkeypatch):
    def log_file(run, path):
        newer = log.checkpoint.with_name("newer")
        newer.write_text("a later and longer checkpoint")
        newer.replace(log.checkpoint)
        real_log_file(run, Path(path))
        sent.set()

    run, real_log_file, sent = Run.start(here(), "uploading", {}), Run.log_file, threading.Event()
    monkeypatch.setattr(Run, "log_file", log_file)
    with TrainingLog(run) as log:
        log.checkpoint.parent.mkdir(parents=True)
        log.checkpoint.write_text("the first")
        log.add_checkpoint(1)
        assert sent.wait(60)
    assert artifact(run, log.checkpoint.name) == "the first"
