"""The command line and the local services. From Python, this package gives tables as pandas DataFrames."""

from .tables import corpus, trials, versions

__all__ = ["corpus", "trials", "versions"]
