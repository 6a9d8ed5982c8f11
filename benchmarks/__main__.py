"""Run Hustings and its peers side by side, and print a table. Run nothing else meanwhile."""

import argparse
from importlib import import_module
from pathlib import Path

from .measuring import HEADER, fresh

MODULES = {
    **dict.fromkeys(["shakespeare", "speeches", "multi30k"], "races"),
    **dict.fromkeys(["generation", "translation"], "decoding"),
    **{name: name for name in ("finetuning", "ingest", "pairs", "pipeline", "gpu")},
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for tokens and results; use it again to go on after a stop")
    parser.add_argument("--corpora", type=Path, help="a folder of corpora, unless `work` has their tokens already")
    parser.add_argument("--only", nargs="*", choices=MODULES, default=[name for name in MODULES if name != "gpu"])
    parser.add_argument("--scale", type=float, default=1.0, help="shorten the training by this factor, as a trial")
    options = parser.parse_args()
    work = options.work.resolve()

    if options.corpora:
        from .corpora import prepare_all

        fresh(prepare_all, options.corpora.resolve(), work)
    elif not (work / "tokens").exists():
        parser.error(f"{work} holds no tokens yet. Give --corpora.")
    print(HEADER)
    for name in options.only:
        getattr(import_module(f"benchmarks.{MODULES[name]}"), name)(work, options.scale)


if __name__ == "__main__":
    main()
