from corpus.text.filters import is_obscene  # noqa: F401
