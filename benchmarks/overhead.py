"""Run the flow, and print the share of its train stage that is not steps: `python -m` this, SOURCE, MINUTES."""

import sys
import time
from collections import Counter
from functools import wraps
from typing import Any

from hustings.services.prefect_client import connect_to_prefect
from tasks.workspace.folders import Workspace

spent: Counter[str] = Counter()


def clock(owner: Any, name: str, timer: Any = time.monotonic) -> None:
    function = getattr(owner, name)

    @wraps(function)
    def clocked(*arguments: Any, **options: Any) -> Any:
        began = timer()
        try:
            return function(*arguments, **options)
        finally:
            spent[name] += timer() - began

    setattr(owner, name, clocked)


def main(source: str, minutes: str) -> None:
    connect_to_prefect(Workspace.current())
    import torch._dynamo  # noqa: F401  (imports are left out)

    import tasks.train
    import transformer.training.train  # noqa: F401
    from flows.ingest_train import ingest_train
    from tasks.tracking.uploader import Uploader
    from transformer.training.loop import Trainer

    clock(tasks.train, "_train")
    clock(Trainer, "step")
    clock(Uploader, "_send", time.thread_time)  # it runs beside the steps, and is charged as if it stopped them
    ingest_train("speeches", source, minutes=float(minutes), force=True)
    print((spent["_train"] - spent["step"] + spent["_send"]) / spent["_train"])


if __name__ == "__main__":
    main(*sys.argv[1:])
