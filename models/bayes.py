"""Seven Bayesian networks that vote (Zhang and Liu, 2006)."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from scipy.special import log_softmax

from .base import BaseRecognizer, check_parameters, flatten, parameterised
from .discretise import maximum_variance_cuts
from .linear import fit_pca
from .recognizer import Array

PERSON = "E"
HEIGHT = "H"
"""The variable that describes the whole body, and is the root of every network."""
_REGIONS = (
    "head",
    "front torso",
    "back torso",
    "front thigh",
    "back thigh",
    "front calf",
    "back calf",
)
_VARIABLES = tuple(f"{feature}{pose}" for pose in "12" for feature in "XYLAN")
_ELLIPSES = (2, 36)
"""The shape of their samples: a row for each key pose, of five numbers a region and then H."""

Features = dict[str, dict[str, Array]]
"""Each region's variables by name, each (n,)."""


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
        posteriors = self._log_posteriors(self._checked(X))
        return {region: self.classes_[each.argmax(axis=1)] for region, each in posteriors.items()}

    def _fit(self, X: Array, labels: Array) -> None:
        check_parameters(self)
        bands = [] if self.sample_shape_ == _ELLIPSES else np.array_split(X, len(_REGIONS), axis=1)
        # A band that is the same in all samples has nothing to vote on.
        varied = [number for number, band in enumerate(bands) if (band != band[0]).any()]
        self.pcas_ = {number: fit_pca(bands[number], len(_VARIABLES)) for number in varied}
        self.cuts_ = {
            region: {
                name: maximum_variance_cuts(values, self.bins) for name, values in variables.items()
            }
            for region, variables in self._features(X).items()
        }
        self.networks_ = {
            name: self._network(states, labels) for name, states in self._evidence(X).items()
        }

    def _network(self, states: dict[str, Array], labels: Array) -> Any:
        graph = nx.DiGraph(
            [(HEIGHT, PERSON), *((PERSON, name) for name in states if name != HEIGHT)]
        )
        estimator = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=self.smoothing)
        return DiscreteBayesianNetwork(graph).fit(
            pd.DataFrame({**states, PERSON: labels}), estimator
        )

    def _features(self, X: Array) -> Features:
        if self.sample_shape_ == _ELLIPSES:
            poses = X.reshape(-1, *_ELLIPSES)
            single_support_height, blocks = (
                poses[:, 1, -1],
                np.split(poses[:, :, :-1], len(_REGIONS), axis=2),
            )
            return {
                name: {HEIGHT: single_support_height}
                | dict(zip(_VARIABLES, flatten(block).T, strict=True))
                for name, block in zip(_REGIONS, blocks, strict=True)
            }
        # Of an image, these run from top to bottom. Their variables are their leading principal components.
        bands = np.array_split(X, len(_REGIONS), axis=1)
        return {
            f"band {number + 1}": {HEIGHT: X.mean(axis=1)}
            | {f"PC{axis + 1}": values for axis, values in enumerate(pca(bands[number]).T)}
            for number, pca in self.pcas_.items()
        }

    def _evidence(self, X: Array) -> Features:
        """The state of each variable."""
        return {
            region: {
                name: self.cuts_[region][name].searchsorted(each)
                for name, each in variables.items()
            }
            for region, variables in self._features(X).items()
        }

    def _log_posteriors(self, X: Array) -> dict[str, Array]:
        """Each region's (n, classes) log P(person | evidence)."""
        return {
            name: _log_posterior(self.networks_[name], each)
            for name, each in self._evidence(X).items()
        }

    def _similarity(self, X: Array) -> Array:
        posteriors = np.stack(list(self._log_posteriors(X).values()))
        votes = (posteriors.argmax(axis=2, keepdims=True) == np.arange(len(self.classes_))).sum(
            axis=0
        )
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
