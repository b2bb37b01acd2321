import numpy as np
import pytest

from gaitpipe.models.comparison import POSITION
from gaitpipe.models.fusion import FusedMatcher

PARTS, FEATURES = 12, 32


def embedded(vectors, trust=0.9):
    """Lay `vectors` out as the network's embeddings, all in the same conditions."""
    embeddings = np.zeros((len(vectors), PARTS + 1, FEATURES + 1), np.float32)
    embeddings[:, :-1, :-1] = vectors / np.linalg.norm(vectors, axis=2, keepdims=True)
    embeddings[:, :-1, -1] = trust
    return embeddings


def people(count, walks, shared=0):
    """Each person's typical walk, some noisy walks, and whose those are."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 1, (count, PARTS, FEATURES))
    centres += shared * rng.normal(0, 1, (PARTS, FEATURES))
    labels = np.tile(np.arange(count), walks)
    noise = rng.normal(0, 0.4, (len(labels), PARTS, FEATURES))
    return embedded(centres), embedded(centres[labels] + noise), labels


def test_one_walk_of_one_person_is_enough():
    centres, X, _ = people(2, 1)
    own, other = FusedMatcher().fit(X[:1], ["a"]).similarity(centres)[:, 0]
    assert own > 4 > 0 > other


def test_a_ruined_part_does_not_change_the_name():
    centres, X, labels = people(20, 2)
    centres[:, 5] = np.roll(centres, 1, axis=0)[:, 5]
    assert FusedMatcher().fit(X, labels).predict(centres).tolist() == list(range(20))


def test_parts_that_are_not_trusted_do_not_count():
    centres, X, labels = people(5, 1)
    centres[:, :9] = np.roll(centres, 1, axis=0)[:, :9]
    matcher = FusedMatcher().fit(X, labels)
    assert not (matcher.predict(centres) == labels).any()
    centres[:, :9, -1] = 0.01
    assert (matcher.predict(centres) == labels).all()


def test_only_a_cohort_in_the_same_conditions_shows_that_everyone_is_alike():
    centres, X, labels = people(21, 1, shared=1.5)
    alone = FusedMatcher().fit(X[:1], labels[:1]).similarity(centres[20:])[0, 0]
    together = FusedMatcher().fit(X[:20], labels[:20]).similarity(centres[20:])[0, 0]
    X[1:, -1, POSITION] = 1
    elsewhere = FusedMatcher().fit(X[:20], labels[:20]).similarity(centres[20:])[0, 0]
    assert together < alone - 1
    assert elsewhere == pytest.approx(alone, abs=0.01)


def test_what_varies_within_the_enrolled_is_discounted():
    rng = np.random.default_rng(1)
    centres = rng.normal(0, 1, (20, PARTS, FEATURES))
    nuisance = rng.normal(0, 1, (PARTS, FEATURES))
    there = embedded(centres + nuisance)
    back = embedded(centres - nuisance)
    # Everyone is enrolled both ways, except the first person.
    X = np.concatenate([there, back[1:]])
    labels = np.concatenate([np.arange(20), np.arange(1, 20)])
    taught, untaught = (FusedMatcher().fit(X[:count], labels[:count]) for count in (39, 20))
    assert taught.compare(back[:1]).likeness[0, 0] > untaught.compare(back[:1]).likeness[0, 0] + 0.5


def test_enrolling_a_walk_again_adds_no_evidence():
    centres, X, labels = people(5, 1)
    once, often = (FusedMatcher().fit(np.tile(X, (n, 1, 1)), np.tile(labels, n)) for n in (1, 6))
    np.testing.assert_allclose(often.similarity(centres), once.similarity(centres), atol=1e-3)


@pytest.mark.parametrize("walks", [1, 3])
def test_scores_depend_on_neither_other_probes_nor_the_order_of_enrolment(walks):
    centres, X, labels = people(5, walks)
    together = FusedMatcher().fit(X, labels).similarity(centres)
    alone = FusedMatcher().fit(X[::-1], labels[::-1]).similarity(centres[2:3])
    np.testing.assert_allclose(alone[0], together[2], atol=1e-3)
