"""Seven Bayesian networks that vote (Zhang and Liu, 2006)."""

from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from scipy.special import log_softmax
from sklearn.utils import check_scalar

from .base import BaseRecognizer, parameterised
from .discretise import maximum_variance_cuts
from .eigen import check_positive
from .recognizer import Array
from .regions import HEIGHT, Bands, BodyRegions, Features

PERSON = "E"


@parameterised
class BayesianVote(BaseRecognizer):
    """A vote among seven Bayesian networks, one a body region.

    It is made for the `ellipses` template, and cuts any other sample into seven bands. Each feature is
    split into `bins` states. `smoothing` is added to every count, so that an unseen state rules nobody out.
    A class's similarity is its votes, plus a fraction that rises with its summed log posterior.
    """

    needs_two_people = True

    bins: int = 5
    smoothing: float = 0.5

    def votes(self, X: Array) -> dict[str, Array]:
        """Return the (n,) labels that each region voted for, by the region's name."""
        return {
            region: self.classes_[posterior.argmax(axis=1)]
            for region, posterior in self.log_posteriors(X).items()
        }

    def log_posteriors(self, X: Array) -> dict[str, Array]:
        """Return each region's (n, classes) log P(person | evidence)."""
        return self._log_posteriors(self._checked(X))

    def evidence(self, X: Array) -> Features:
        """Return the (n,) states of each region's variables, as its network in `networks_` names them."""
        return self._discretised(self.regions_(self._checked(X)))

    def _fit(self, X: Array, labels: Array) -> None:
        check_scalar(self.bins, "bins", Integral, min_val=2)
        check_positive(self.smoothing, "smoothing")
        self.regions_ = BodyRegions() if self.sample_shape_ == BodyRegions.SHAPE else Bands(X)
        features = self.regions_(X)
        self.cuts_ = {
            region: {name: maximum_variance_cuts(values, self.bins) for name, values in variables.items()}
            for region, variables in features.items()
        }
        self.networks_ = {
            region: self._fit_network(states, labels)
            for region, states in self._discretised(features).items()
        }

    def _fit_network(self, states: dict[str, Array], labels: Array) -> Any:
        graph = nx.DiGraph([(HEIGHT, PERSON), *((PERSON, name) for name in states if name != HEIGHT)])
        estimator = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=self.smoothing)
        return DiscreteBayesianNetwork(graph).fit(pd.DataFrame({**states, PERSON: labels}), estimator)

    def _discretised(self, features: Features) -> Features:
        return {
            region: {
                name: np.searchsorted(self.cuts_[region][name], values) for name, values in variables.items()
            }
            for region, variables in features.items()
        }

    def _log_posteriors(self, X: Array) -> dict[str, Array]:
        evidence = self._discretised(self.regions_(X))
        return {region: _log_posterior(self.networks_[region], states) for region, states in evidence.items()}

    def _similarity(self, X: Array) -> Array:
        posteriors = np.stack(list(self._log_posteriors(X).values()))
        votes = (posteriors.argmax(axis=2, keepdims=True) == np.arange(len(self.classes_))).sum(axis=0)
        # The fraction stays below one vote, so it only breaks ties and ranks the people without any.
        scores: Array = votes + 1 / (1 - posteriors.mean(axis=0))
        return scores


def _log_posterior(network: Any, states: dict[str, Array]) -> Array:
    """Return (n, classes) log P(E | H) ∏ P(feature | E), normalised.

    Every other variable is observed, so exact inference is a product of table entries, taken here for all
    samples at once.
    """
    joint = np.log(network.get_cpds(PERSON).values.T[states[HEIGHT]])
    for name in network.get_children(PERSON):
        joint += np.log(network.get_cpds(name).values[states[name]])
    posterior: Array = log_softmax(joint, axis=1)
    return posterior
