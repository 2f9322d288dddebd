class InputError(ValueError):
    """Input that the user must fix. The message is one line: file, place, cause and fix."""
