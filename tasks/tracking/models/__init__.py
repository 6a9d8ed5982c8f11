"""The files of registered models: logging, finding, verifying and loading them."""
