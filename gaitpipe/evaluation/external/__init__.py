"""Results that were made anywhere: a table of features, or a matrix of scores."""
