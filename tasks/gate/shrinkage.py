"""Notice a source that has suddenly lost much of its content."""

from ..corpus.text_folder import TextFolder
from ..tracking.models.corpora import text_of
from ..tracking.registry import Registry, Version
from ..tracking.tags import Lineage

MOST_LOSS = 0.2


def shrinkage(registry: Registry, now: Lineage, text: TextFolder) -> str:
    """What was lost since the latest version from the same source and recipe, if it is much."""
    for version in reversed(registry.versions()):
        then = version.lineage
        # What was forgotten in between is no fault of the source.
        if (then.source, then.recipe_hash, then.forgotten) == (now.source, now.recipe_hash, now.forgotten):
            lost = 1 - now.data_characters / then.data_characters
            if lost > MOST_LOSS and lost - _noise_removed(version, text) / then.data_characters > MOST_LOSS:
                return f"The source has lost {lost:.0%} of its text since {version}."
            break
    return ""


def _noise_removed(version: Version, text: TextFolder) -> int:
    """In characters. Encoded data is no loss, but a language or a genre is, however unlike the rest it was."""
    from .screening.documents import noise_in

    if version.lineage.direction or not (before := text_of(version.run)):
        return 0
    noise, kept = noise_in(before.entries()), text.contents
    return sum(size for size, is_kept in zip(noise.values(), kept.holds(noise), strict=True) if not is_kept)
