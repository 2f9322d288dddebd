"""Reproducible data releases from raw dialogs, and grounded chatbots trained on them."""
