"""Training on several processes, through torchrun."""
