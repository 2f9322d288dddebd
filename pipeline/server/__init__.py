"""`dialoom serve`: the text commands over HTTP, and a page to chat, review, measure and browse."""
