"""What is taken out of a text, or mended, before it is learnt."""
