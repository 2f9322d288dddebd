"""KBRD's recommender: graph vectors, a user model and item ranking."""
