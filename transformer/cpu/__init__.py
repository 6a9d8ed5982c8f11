"""What exists only because it trains faster on a CPU. Each part is tested against the plain formula."""
