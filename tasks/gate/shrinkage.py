"""Notice a source that has suddenly lost much of its content."""

from ..tracking.lineage import Lineage
from ..tracking.registry import Registry

MOST_LOSS = 0.2


def shrinkage(model: str, now: Lineage) -> str:
    """What was lost since the latest version from the same source and recipe, if it is much."""
    for version in reversed(Registry(model).versions()):
        then = Lineage.from_tags(version.tags)
        if (then.source, then.recipe_hash) == (now.source, now.recipe_hash):
            lost = 1 - int(now.data_characters) / int(then.data_characters)
            return f"The source has lost {lost:.0%} of its text since {model}/{version.version}." * (lost > MOST_LOSS)
    return ""
