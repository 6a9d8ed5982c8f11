"""Saving, verifying and loading models."""
