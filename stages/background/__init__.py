"""Model the empty scene, by the median of nearby frames or from a given picture."""
