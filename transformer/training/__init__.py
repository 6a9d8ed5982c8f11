"""From a token folder and a budget to trained weights. Start with `loop.py`."""
