"""Notice a source that has suddenly lost much of its content."""

from ..tracking.registry import Registry
from ..tracking.tags import Lineage

MOST_LOSS = 0.2


def shrinkage(registry: Registry, now: Lineage) -> str:
    """What was lost since the latest version from the same source and recipe, if it is much."""
    for version in reversed(registry.versions()):
        then = version.lineage
        # What was forgotten in between is no fault of the source.
        if (then.source, then.recipe_hash, then.forgotten) == (now.source, now.recipe_hash, now.forgotten):
            lost = 1 - now.data_characters / then.data_characters
            return f"The source has lost {lost:.0%} of its text since {version}." if lost > MOST_LOSS else ""
    return ""
