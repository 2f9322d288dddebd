from corpus.text.preparer import segment_texts  # noqa: F401
