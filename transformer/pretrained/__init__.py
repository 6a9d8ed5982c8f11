"""Models of the Hugging Face hub, run by transformers and peft behind the same protocol as our own networks.

Those libraries are slow to import, and our own networks need neither, so they are imported where they are used.
"""
