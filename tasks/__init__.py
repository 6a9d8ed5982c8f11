"""The six stages as Prefect tasks, and the plain Python behind them."""
