"""Tell which fields of a record hold a document's text, speaker, date and title."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from transformer.errors import UserError, require

from ...cleaning.mojibake import mended
from ...ledger import Ledger, visible_length
from ..prose.bundles import END_OF_TEXT
from ..sentences import instead_of_sentences
from ..settings import ReadingConfig
from . import chats
from .tables import Table, encodable, heading

USUAL_FIELDS = {
    "text": ("transcript", "text", "content", "body", "speech", "full_text", "transcript_html"),
    "speaker": ("president", "speaker", "author"),
    "date": ("date", "year"),
    "title": ("title", "headline"),
}
MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n"}  # as R, pandas, Excel and databases write it
FEWEST_ROWS, SAMPLE_ROWS = 3, 100  # that tell what a column holds
NAME_CHARACTERS = 60


@dataclass(frozen=True)
class Record:
    origin: str
    """The file, and the place in it: for messages only."""
    text: str
    speaker: str = ""
    date: str = ""
    title: str = ""
    is_plain_text: bool = False


class DocumentFields:
    def __init__(self, config: ReadingConfig, ledger: Ledger) -> None:
        self.ledger = ledger
        self.named = {role: heading(getattr(config, f"{role}_field")) for role in USUAL_FIELDS}
        self.fields = {role: (self.named[role],) if self.named[role] else each for role, each in USUAL_FIELDS.items()}
        self._without_text = ""
        self._may_be_speaker: dict[str, bool] = {}
        self._has_speaker = False

    def is_header(self, cells: list[str]) -> bool:
        return any(heading(cell) in self.fields["text"] and not cell.isdigit() for cell in cells if len(cell) < 100)

    def records(self, tables: Iterable[Table]) -> Iterator[Record]:
        """Those of one file."""
        not_text: dict[str, dict[str, str]] = {}
        for table in tables:
            if table.name not in not_text:
                not_text[table.name] = self._not_text(table)
            yield from self._records(table, not_text[table.name])

    def refuse_a_table_without_text(self) -> None:
        require(not self._without_text, self._without_text)

    def conclude(self, source: str) -> None:
        """Once all of a source is read: a field that the user named must have been in it."""
        for role, field in self.named.items():
            known = ", ".join(self._may_be_speaker)
            require(
                not field or field in self._may_be_speaker or not known,
                f"{source} has no field '{field}'. Set {role}_field to one of: {known}.",
            )
        likely = [field for field, may_be in self._may_be_speaker.items() if may_be][:10]
        if likely and not self._has_speaker:
            self.ledger.note(f"found no speaker. If one of these is, set speaker_field to it: {', '.join(likely)}")

    def _not_text(self, table: Table) -> dict[str, str]:
        """What each field holds that only has the name of a text, as a `transcript` of web addresses does."""
        if self.named["text"] or len(table) < FEWEST_ROWS:
            return {}
        fields = [each for each in self.fields["text"] if each in table.columns and not table.is_nested(each)]
        samples = {each: [cell for cell in table.texts(each)[:SAMPLE_ROWS] if not _is_missing(cell)] for each in fields}
        kinds = {each: instead_of_sentences(cells) for each, cells in samples.items() if len(cells) >= FEWEST_ROWS}
        return {field: kind for field, kind in kinds.items() if kind}

    def _records(self, table: Table, not_text: dict[str, str]) -> Iterator[Record]:
        present = {role: [each for each in names if each in table.columns] for role, names in self.fields.items()}
        named_chats = (*present["text"], *(() if self.named["text"] else chats.FIELDS))
        chat_fields = [each for each in named_chats if any(map(chats.is_chat, table.cells(each)))]
        text_fields = [each for each in present.pop("text") if each not in (*not_text, *chat_fields)]
        if not (text_fields or chat_fields or self._without_text):
            self._without_text = self._why_no_text(table, not_text)
        _require_one_text(table, text_fields)
        self._look_for_speakers(table, others=chat_fields)

        for place in range(len(table)):
            origin, text = table.origin(place), _first_text(table, text_fields, place)
            speaker, date, title = (_first_text(table, fields, place) for fields in present.values())
            labels = " ".join(mended(speaker).split()), date.strip(), " ".join(mended(title).split())
            self._has_speaker |= bool(labels[0])
            chat = next(filter(chats.is_chat, (table.cells(each)[place] for each in chat_fields)), None)
            if chat and not text:
                yield Record(origin, self._said_in(chat, origin), *labels, is_plain_text=True)
                continue
            for part in [each for each in END_OF_TEXT.split(text) if each.strip()] or [""]:
                yield Record(origin, "" if _is_missing(part) else part, *labels)

    def _said_in(self, chat: list[dict[str, object]], origin: str) -> str:
        said, instructed = chats.said_and_instructed(chat)
        if instructed:
            self.ledger.drop("system and tool turns", origin, visible_length(instructed))
        return encodable(said)

    def _why_no_text(self, table: Table, not_text: dict[str, str]) -> str:
        cause = f" has no field {' or '.join(map(repr, self.fields['text'][:5]))}"
        for field, kind in not_text.items():
            cause = f": '{field}' holds {kind}, not text"
        return f"{table.name}{cause}. Set text_field to one of: {table.listing()}."

    def _look_for_speakers(self, table: Table, others: list[str]) -> None:
        taken = {*others, *(field for role in ("text", "date", "title") for field in self.fields[role])}
        for field in (each for each in table.columns if each not in self._may_be_speaker):
            names = [cell for cell in table.cells(field)[:SAMPLE_ROWS] if isinstance(cell, str) and cell.strip()]
            are_short = bool(names) and max(map(len, names)) <= NAME_CHARACTERS
            self._may_be_speaker[field] = (
                field not in taken and are_short and instead_of_sentences(names) in ("", "labels")
            )


def _is_missing(text: str) -> bool:
    return len(text) < 20 and text.strip().lower() in MISSING


def _first_text(table: Table, fields: list[str], place: int) -> str:
    return next(filter(None, (table.text(field, place) for field in fields)), "")


def _require_one_text(table: Table, fields: list[str]) -> None:
    """The first usual name is taken only where the others are clearly lesser things, such as a speech's number."""
    rivals = [field for field in fields if field != "transcript_html"]
    for place in range(len(table)) if len(rivals) > 1 else ():
        first, *others = [text for field in rivals if (text := table.text(field, place))] or [""]
        if any(other != first and len(other) > len(first) / 2 for other in others):
            raise UserError(
                f"{table.origin(place)} has text in {' and '.join(rivals)}. "
                f"Set text_field to one of: {table.listing()}."
            )
