"""The command line, and the local Prefect and MLflow services."""
