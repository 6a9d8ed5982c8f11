"""The one exception that is shown to a user without a traceback."""


class UserError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)
