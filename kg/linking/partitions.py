"""Goes once its last user has moved to kg.linking.usage."""

FEWEST_MESSAGES = 20_000
