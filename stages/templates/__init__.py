"""Templates: what a recognizer sees of a walk."""
