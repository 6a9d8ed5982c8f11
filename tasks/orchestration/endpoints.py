"""From a URL to the service that takes its messages. Apprise is slow to load, so it is loaded only for a URL."""

import logging
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from transformer.errors import UserError

from ..corpus.sources.addresses import is_url, masked

if TYPE_CHECKING:
    from apprise import Apprise


def service_at(url: str) -> Apprise:
    """A plain http or https URL that Apprise does not know is a webhook, and gets JSON."""
    from apprise import Apprise

    for name in ("apprise", "urllib3.connectionpool"):  # they would log the URL
        logging.getLogger(name).propagate = False
    service = Apprise()
    if not service.add([url]) and not (is_url(url) and service.add([_as_json_webhook(url)])):
        raise UserError(f"Apprise cannot use the URL {masked(url)}. Its documentation has each service's form.")
    return service


def _as_json_webhook(url: str) -> str:
    """Apprise takes a query for its own settings, unless each name starts with a hyphen."""
    parts = urlsplit(url)
    query = re.sub("(^|&)(?=.)", r"\1-", parts.query)
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=query).geturl()
