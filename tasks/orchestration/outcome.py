"""What came of a run, as its flow returns it and as Prefect's UI shows it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from ..metrics.scorecard import Scorecard
from ..metrics.wording import describe
from ..report import markdown
from .flow_labels import OUTCOME
from .flow_run import label
from .notifications import Notifier

UNCHANGED = "The data and the recipe are as they were."


@dataclass(frozen=True)
class Outcome:
    model: str
    version: int
    trained: bool
    promoted: bool
    reason: str
    run_id: str
    train_seconds: float
    metrics: dict[str, float]
    caveat: str
    samples: list[str]
    scorecard: dict[str, Any] | None
    judged: bool = False
    screening: str = ""
    """What screening left out of the corpus, or found and kept."""

    @property
    def headline(self) -> str:
        role = "champion" if self.promoted else "challenger" if self.trained or self.judged else "unchanged"
        return f"{self.model}/{self.version} ({role})"

    @property
    def news(self) -> str:
        return self.reason if self.trained or self.judged else f"{UNCHANGED} {self.screening}".strip()

    @property
    def verdict(self) -> str:
        return f"{self.headline}. {self.news}"

    def announce(self, notifier: Notifier) -> None:
        if self.promoted:
            notifier.send("success", f"{self.model}/{self.version} is the champion", self.reason)
        elif self.judged:
            notifier.send("warning", f"{self.model}/{self.version} was not promoted", self.reason)

    def record(self, trials: Sequence[Sequence[str]] = ()) -> None:
        """On the flow run: a label for `hustings status`, a sample in its log, and a summary."""
        label(OUTCOME, self.verdict)
        for sample in self.samples[:1]:  # a deployment's log stands in for the terminal
            get_run_logger().info("Sample: %s", sample)
        lines = (line for sample in self.samples for line in [*sample.splitlines(), ""])
        parts = [
            f"## {markdown.literal(self.headline)}",
            markdown.literal(self.news),
            markdown.literal(f"On the test split: {describe(self.metrics)}. {self.caveat}"),
            markdown.table(trials) if trials else "",
            markdown.table(Scorecard.from_dict(self.scorecard).rows()) if self.scorecard else "",
            "### Samples",
            markdown.block("\n".join(textwrap.fill(line, 72) for line in lines).strip()),
            f"`hustings report {self.model}/{self.version}` writes the full report, which is in the MLflow run too.",
        ]
        create_markdown_artifact(
            "\n\n".join(filter(None, parts)), key="summary", description=markdown.literal(self.headline)
        )
