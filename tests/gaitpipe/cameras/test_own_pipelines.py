"""`watch` with the published stages, and with a user's own."""

import shutil
from dataclasses import replace

import pytest

from gaitpipe import Pipeline
from gaitpipe.usecases.watch import Event, Watch, Watching
from tests.gaitpipe.cameras.rig import logged
from tests.gaitpipe.fakes import ROOT

PUBLISHED = Pipeline(published=True)


@pytest.mark.parametrize("replacements", [{}, {"gray": lambda picture: picture[..., 1]}])
def test_published_walks_are_logged_with_a_warning_beside_refined_ones(
    folder, gallery, replacements
):
    shutil.copy(ROOT / "sample_videos/probes/walker-b.mp4", folder)
    watching = Watching(sources=[f"door={folder}"], keep_days=7, keep_pictures=True)
    with logged(Watch(watching, gallery, replace(PUBLISHED, replacements=replacements)).run) as log:
        (event,) = log.wait_for(1, Event)
        log.wait_for_notice("mixed_masks")
    assert (event.walk.refined, event.result.direction) == (False, "left")
