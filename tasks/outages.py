"""What Prefect's client raises while its server is away."""

import httpx

OUTAGE = (httpx.HTTPError, httpx.StreamError)
