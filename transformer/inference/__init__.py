"""Using a trained network: sampling, beam search and scoring."""
