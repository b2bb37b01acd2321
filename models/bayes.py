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
_VARIABLES = ("X1", "Y1", "L1", "A1", "N1", "X2", "Y2", "L2", "A2", "N2")
"""The five numbers of a region's ellipse in the first key pose, and then in the second."""
_ELLIPSES_SHAPE = (2, 36)
"""A sample of `ellipses` has a row for each key pose: five numbers for each region, and then H."""
_SINGLE_SUPPORT = 1
"""The row of the pose with the feet together."""

Variables = dict[str, Array]
"""One region's variables by name, each (n,)."""


@parameterised
class BayesianVote(BaseRecognizer):
    """A vote among seven Bayesian networks, one a body region.

    It is made for the `ellipses` template, and cuts any other sample into seven bands. Each feature
    is split into `bins` states. `smoothing` is added to every count, so that an unseen state rules
    nobody out. A class's similarity is its votes, plus a fraction that rises with its summed log
    posterior.
    """

    needs_two_people = True

    bins: int = 5
    smoothing: float = 0.5

    def states(self, X: Array) -> dict[str, Variables]:
        """Return each region's variables as its network sees them: as the numbers of their bins."""
        return self._states(self._checked(X))

    def log_posteriors(self, X: Array) -> dict[str, Array]:
        """Return each region's (n, classes) log P(person | states)."""
        return self._log_posteriors(self._checked(X))

    def votes(self, X: Array) -> dict[str, Array]:
        """Return the (n,) labels that each region voted for, by the region's name."""
        posteriors = self.log_posteriors(X)
        return {region: self.classes_[each.argmax(axis=1)] for region, each in posteriors.items()}

    def _fit(self, X: Array, labels: Array) -> None:
        check_parameters(self)
        self.pcas_ = {}
        if self.sample_shape_ != _ELLIPSES_SHAPE:
            for number, band in enumerate(_bands(X)):
                # A band that is the same in all samples has nothing to vote on.
                if (band != band[0]).any():
                    self.pcas_[number] = fit_pca(band, len(_VARIABLES))

        # First each variable is cut into states, and then a network learns from the states.
        self.cuts_ = {}
        for region, variables in self._variables(X).items():
            self.cuts_[region] = {
                name: maximum_variance_cuts(values, self.bins) for name, values in variables.items()
            }
        self.networks_ = {
            region: self._fit_network(states, labels) for region, states in self._states(X).items()
        }

    def _fit_network(self, states: Variables, labels: Array) -> Any:
        """The height points to the person, and the person to each of the region's features."""
        edges = [(HEIGHT, PERSON)] + [(PERSON, name) for name in states if name != HEIGHT]
        network = DiscreteBayesianNetwork(nx.DiGraph(edges))
        observations = pd.DataFrame({**states, PERSON: labels})
        estimator = DiscreteBayesianEstimator(prior_type="dirichlet", pseudo_counts=self.smoothing)
        return network.fit(observations, estimator)

    def _variables(self, X: Array) -> dict[str, Variables]:
        if self.sample_shape_ == _ELLIPSES_SHAPE:
            return _ellipse_variables(X)
        return self._band_variables(X)

    def _band_variables(self, X: Array) -> dict[str, Variables]:
        """A band's variables are its leading principal components. The sample's mean is H."""
        bands = _bands(X)
        regions = {}
        for number, pca in self.pcas_.items():
            variables = {HEIGHT: X.mean(axis=1)}
            for axis, values in enumerate(pca(bands[number]).T, start=1):
                variables[f"PC{axis}"] = values
            regions[f"band {number + 1}"] = variables
        return regions

    def _states(self, X: Array) -> dict[str, Variables]:
        states = {}
        for region, variables in self._variables(X).items():
            cuts = self.cuts_[region]
            states[region] = {name: cuts[name].searchsorted(variables[name]) for name in variables}
        return states

    def _log_posteriors(self, X: Array) -> dict[str, Array]:
        return {
            region: _log_posterior(self.networks_[region], states)
            for region, states in self._states(X).items()
        }

    def _similarity(self, X: Array) -> Array:
        posteriors = np.stack(list(self._log_posteriors(X).values()))  # (regions, n, classes)
        choices = posteriors.argmax(axis=2, keepdims=True)
        votes = (choices == np.arange(len(self.classes_))).sum(axis=0)
        # The fraction stays below one vote, so it only breaks ties and ranks those without any.
        fraction = 1 / (1 - posteriors.mean(axis=0))
        scores: Array = votes + fraction
        return scores


def _bands(X: Array) -> list[Array]:
    """Cut flattened samples into seven bands, which in an image run from top to bottom."""
    return np.array_split(X, len(_REGIONS), axis=1)


def _ellipse_variables(X: Array) -> dict[str, Variables]:
    poses = X.reshape(-1, *_ELLIPSES_SHAPE)
    height = poses[:, _SINGLE_SUPPORT, -1]
    ellipses = np.split(poses[:, :, :-1], len(_REGIONS), axis=2)
    regions = {}
    for region, ellipse in zip(_REGIONS, ellipses, strict=True):
        features = dict(zip(_VARIABLES, flatten(ellipse).T, strict=True))
        regions[region] = {HEIGHT: height, **features}
    return regions


def _log_posterior(network: Any, states: Variables) -> Array:
    """Return (n, classes) log P(E | H) ∏ P(feature | E), normalised.

    Every other variable is observed, so exact inference is a product of table entries. It is taken
    here for all samples at once.
    """
    person_given_height = network.get_cpds(PERSON).values.T
    joint = np.log(person_given_height[states[HEIGHT]])
    for name in network.get_children(PERSON):
        feature_given_person = network.get_cpds(name).values
        joint += np.log(feature_given_person[states[name]])
    posterior: Array = log_softmax(joint, axis=1)
    return posterior
