"""Data releases: building, describing, verifying, comparing and publishing them."""
