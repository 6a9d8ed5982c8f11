"""The exceptions that are shown to a user without a traceback."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


class DamagedError(UserError):
    """A file that Hustings stored is missing, cut short or changed."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)


def brief(cause: object, most: int = 200) -> str:
    """A library's error, or a piece of a user's file, as a part of a one-line message."""
    return " ".join(str(cause)[: 2 * most].split())[:most]
