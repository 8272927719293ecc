"""Errors that are shown to a person."""

from relay.base.text import Text


class UserError(Exception):
    """An error that the user can fix. The text names the cause and the fix, and holds no secret."""

    def __init__(self, text: Text) -> None:
        super().__init__(text.en)
        self.text = text


class UsageError(UserError):
    """The request or the configuration is wrong, so trying again cannot help."""


UNEXPECTED = Text(
    "Something went wrong inside sayonce. Its log has the details.",
    "sayonce 内部出错了，详情见日志。",
)
