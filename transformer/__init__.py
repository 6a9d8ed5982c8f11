"""A Transformer, with everything between a user's string and the answer.

Start with attention, layers and gpt. `training.train` makes a model, and `language_model` uses one.

This file imports nothing, so that reading a setting does not load torch.
"""
