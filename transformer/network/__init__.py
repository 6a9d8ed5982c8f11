"""The Transformer as a textbook has it. Start with `attention.py`."""
