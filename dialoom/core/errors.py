"""The errors that dialoom raises on purpose."""


class DialoomError(Exception):
    """The base of them all. The message is one line."""


class InputError(DialoomError, ValueError):
    """Input that the user must fix. The message names the file, the place, the cause and the fix."""
