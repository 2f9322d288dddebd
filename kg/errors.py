class GraphError(ValueError):
    """A graph source or linking input that the user must fix. One line: file, place, cause and fix."""
