"""Dialog and pair readers, cleaning, word vectors, profile mining and position labels."""
