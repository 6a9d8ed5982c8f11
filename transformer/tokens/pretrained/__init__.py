"""The tokenizers that pretrained models come with."""
