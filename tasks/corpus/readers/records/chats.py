"""Chats, as OpenAI's `messages` or ShareGPT's `conversations`."""

from typing import Any

FIELDS = ("messages", "conversations", "conversation")
SPEAKING = ("user", "assistant", "human", "gpt", "model", "bot")
INSTRUCTING = ("system", "developer", "tool", "function", "function_call", "observation")


def is_chat(value: Any) -> bool:
    """A table of speeches may have a role and a content too, so only a chat's own roles count."""
    if not (isinstance(value, list) and value and all(isinstance(turn, dict) for turn in value)):
        return False
    return _role(value[0]) in (*SPEAKING, *INSTRUCTING) and not value[0].keys().isdisjoint(("content", "value"))


def said_and_instructed(chat: list[dict[str, Any]]) -> tuple[str, str]:
    """The speakers' turns, and the rest. A system prompt that every chat shares would make short chats copies."""
    turns = [(_role(turn) in INSTRUCTING, _text(turn.get("content") or turn.get("value")).strip()) for turn in chat]
    said, instructed = ([text for aside, text in turns if text and aside == wanted] for wanted in (False, True))
    return "\n\n".join(said), "\n\n".join(instructed)


def _role(turn: dict[str, Any]) -> str:
    return str(turn.get("role") or turn.get("from")).lower()


def _text(content: Any) -> str:
    """Content may be a list of parts, some of them pictures."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
