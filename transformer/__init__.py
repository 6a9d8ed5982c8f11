"""A Transformer, with everything between a user's string and the answer.

Read it in this order: attention, layers, gpt; then batches, optimizers, training; then scoring,
sampling, generation. `language_model` puts a network and its tokenizer together.

This file imports nothing, so that reading a setting does not load torch.
"""
