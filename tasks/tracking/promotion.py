"""Carry out the gate's verdict on a version, and record why."""

from transformer.token_folder import TokenFolder

from ..corpus.text_folder import TextFolder
from .gate import Contender, judge, judge_first
from .model_files import model_folder, weights_in
from .registry import CHALLENGER, CHAMPION, Registry


def pass_through_gate(
    registry: Registry, number: int, text: TextFolder, tokens: TokenFolder, device: str
) -> tuple[str, str]:
    """The alias that the version gets, and the reason. The caller holds the alias lock."""

    def contender(number: int) -> Contender:
        with model_folder(f"{registry.name}/{number}") as folder:
            return Contender.load(weights_in(folder), number, registry.version(number).tags, device)

    champion = registry.aliases().get(CHAMPION)
    if champion == number:  # a run that was cut off after the alias moved
        return CHAMPION, registry.version(number).tags.get("reason", "")

    candidate = contender(number)
    verdict = judge(candidate, contender(champion), text) if champion else judge_first(candidate, text, tokens)
    alias = CHAMPION if verdict.wins else CHALLENGER
    registry.tag(number, verdict=alias, reason=verdict.reason)
    if verdict.comparison:
        low, high = verdict.comparison.interval
        registry.tag(number, difference=verdict.comparison.difference, interval_low=low, interval_high=high)
    if verdict.wins:
        registry.promote(number, verdict.shortfall)
    else:
        registry.mark_challenger(number)
    return alias, verdict.reason
