"""Chats, as OpenAI's `messages` or ShareGPT's `conversations`."""

from typing import Any
from unicodedata import normalize

FIELDS = ("messages", "conversations", "conversation")
SPEAKING = ("user", "assistant", "human", "gpt", "model", "bot")
INSTRUCTING = ("system", "developer", "tool", "function", "function_call", "observation")


def is_chat(value: Any) -> bool:
    if not (isinstance(value, list) and value and all(isinstance(turn, dict) for turn in value)):
        return False
    return any(keys <= value[0].keys() for keys in ({"role", "content"}, {"from", "value"}))


def is_a_turn(record: Any) -> bool:
    """A table of speeches may have a role and a content too, so outside a chat's field only its usual roles count."""
    return is_chat([record]) and _role(record) in (*SPEAKING, *INSTRUCTING)


def said_and_instructed(chat: list[dict[str, Any]]) -> tuple[str, str]:
    """The speakers' turns, and the rest. A system prompt that every chat shares would make short chats copies."""
    turns = [(_role(turn) in INSTRUCTING, _text(turn.get("content") or turn.get("value")).strip()) for turn in chat]
    said, instructed = ([text for aside, text in turns if text and aside == wanted] for wanted in (False, True))
    return "\n\n".join(said), "\n\n".join(instructed)


def _role(turn: dict[str, Any]) -> str:
    return normalize("NFKC", str(turn.get("role") or turn.get("from"))).strip(" .:").lower()


def _text(content: Any) -> str:
    """Content may be a list of parts, some of them pictures."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
