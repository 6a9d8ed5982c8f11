"""Remove documents or pairs from a workspace, with the models that read them."""
