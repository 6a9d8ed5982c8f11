"""The HTML report of a version, and its summary for Prefect's UI."""
