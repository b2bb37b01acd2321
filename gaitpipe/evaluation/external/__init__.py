"""Results that were made anywhere: a table of features, or a matrix of scores."""

from .feature_table import FeatureTable
from .reading import is_results, read_results
from .results import Results, WalkSamples
from .score_matrix import ScoreMatrix, no_scores

__all__ = [
    "FeatureTable",
    "Results",
    "ScoreMatrix",
    "WalkSamples",
    "is_results",
    "no_scores",
    "read_results",
]
