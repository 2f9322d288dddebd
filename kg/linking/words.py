"""Goes once its last user has moved to kg.linking.lexicon."""

ITEM = "item"
