"""A confirmed walk whose gait is known already is learnt if it brings an outfit or a height."""

from dataclasses import replace

import pytest

from gaitpipe import Gallery
from gaitpipe.enrolment.teaching import teach
from gaitpipe.walkfile import load_walk

MONDAY, TUESDAY = "2026-03-09T12:00:00+00:00", "2026-03-10T12:00:00+00:00"


@pytest.mark.parametrize(
    ("earlier", "learnt"),
    [({}, 0), ({"recorded": MONDAY}, 1), ({"recorded": ""}, 1), ({"backdrop": None}, 1)],
)
def test_a_known_gait_is_learnt_again_only_on_a_new_day_or_in_a_new_view(walks, earlier, learnt):
    walk = replace(load_walk(next((walks / "probes/walker-a").glob("*.npz"))), recorded=TUESDAY)
    with Gallery.in_memory() as gallery:
        gallery.add("walker-a", replace(walk, **earlier))
        filmed_again = [replace(walk, digest=digest) for digest in "abc"]
        assert len(teach(gallery, "walker-a", filmed_again[:2])) == learnt
        assert not teach(gallery, "walker-a", filmed_again[2:])
