"""Scripts that train the two networks, on synthetic data alone."""
