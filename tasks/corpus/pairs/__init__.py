"""A corpus of pairs: the sentences wait on disk, while Polars finds copies and splits by their hashes."""
