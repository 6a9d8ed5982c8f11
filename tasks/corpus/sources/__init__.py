"""Naming, downloading and unpacking sources."""
