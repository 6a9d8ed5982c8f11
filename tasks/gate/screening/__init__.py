"""Measure new documents and pairs against the champion's corpus, before anything is trained on them."""
