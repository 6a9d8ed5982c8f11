"""All that knows Prefect, apart from the stages and the flows."""
