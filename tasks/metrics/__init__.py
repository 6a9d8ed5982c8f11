"""Scores for translations, and the resampling that puts an interval on any score."""
