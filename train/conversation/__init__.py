"""Follows a conversation: what the seeker wants, which items fit, and what can truthfully be said of them."""
