"""Models, the training loop, decoding and metrics."""
