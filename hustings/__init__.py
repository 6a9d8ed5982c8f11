"""The command line and the local services. From Python, this package trains, loads models, and gives tables."""

from .pipeline import ingest_train, load
from .tables import corpus, trials, versions

__all__ = ["corpus", "ingest_train", "load", "trials", "versions"]
