"""Models and tokenizers from the Hugging Face hub."""
