"""Synthetic people for the embedding: their proportions, motion, bodies and clothes."""
