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
