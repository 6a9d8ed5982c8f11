"""From a source to clean, split documents. Nothing here knows Prefect or MLflow."""
