"""Tell people what happened to a model, through Apprise. A message that cannot be delivered fails nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Self

from transformer.errors import UserError

from ..corpus.sources.addresses import masked
from ..tracking.store import has_experiment, model_state, update_model_state
from ..workspace.console import console
from ..workspace.folders import Workspace
from .endpoints import service_at
from .secret_urls import hidden_whole, name_for_whole, revealed

Kind = Literal["info", "success", "warning", "failure"]
MOST_CHARACTERS = 3000
# Chat services make a ping or a link of these, and a message quotes titles that anyone may have written.
MARKS = str.maketrans({"<": "‹", ">": "›", "@": "@\N{ZERO WIDTH SPACE}"})


@dataclass(frozen=True)
class Notifier:
    workspace: Workspace
    model: str
    urls: Sequence[str]
    """Each as it is, or as the name of the Secret block that holds it."""

    @classmethod
    def of_model(cls, workspace: Workspace, model: str) -> Self:
        """For news from outside a run. It goes to the URLs of the model's schedule, and of its latest other run."""
        return cls(workspace, model, model_state(workspace, model).urls)

    def subscribe(self, is_scheduled: bool) -> None:
        """Record the URLs as those of the model's schedule, or of its latest other run."""
        field = "schedule_notify" if is_scheduled else "notify"
        if getattr(model_state(self.workspace, self.model), field) != " ".join(map(name_for_whole, self.urls)):
            update_model_state(self.workspace, self.model, **{field: " ".join(map(hidden_whole, self.urls))})

    def send(self, kind: Kind, title: str, body: str) -> None:
        if not self.urls:
            return
        text = body[:MOST_CHARACTERS].translate(MARKS)
        failed = [name_for_whole(url) for url in self.urls if not _delivered(url, kind, f"Hustings: {title}", text)]
        for url in failed:
            console.print(f"The notification to {masked(url)} could not be delivered.")
        with suppress(Exception):  # MLflow may be what the message is about
            before = model_state(self.workspace, self.model).undelivered.split()
            earlier = [url for url in before if url not in map(name_for_whole, self.urls)]
            if (failed or earlier != before) and has_experiment(self.workspace, self.model):
                now = {"undelivered_at": datetime.now(UTC).isoformat(timespec="seconds")} if failed else {}
                update_model_state(self.workspace, self.model, **now, undelivered=" ".join([*earlier, *failed]))

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            self.send("failure", f"a run of {self.model} failed", cause)
            raise


def _delivered(url: str, kind: Kind, title: str, body: str) -> bool:
    try:
        return bool(service_at(revealed(url)).notify(body, title, notify_type=kind, body_format="text"))
    except Exception:  # its text may hold the URL
        return False
