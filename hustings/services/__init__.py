"""The Prefect server, the worker and the MLflow UI that run beside a workspace."""
