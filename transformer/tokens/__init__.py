"""Tokenizers, and corpora stored as tokens."""
