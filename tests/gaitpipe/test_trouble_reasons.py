"""A walk that gets no name because of the scene is told so."""

from dataclasses import replace

import pytest

from gaitpipe import Gallery, Identifier
from tests.filming import rendered_walk


@pytest.mark.parametrize(
    ("trouble", "word"), [("weather", "snow"), ("companion", "dog"), ("camouflage", "clothes")]
)
def test_an_unnamed_walk_names_its_trouble_and_a_named_one_keeps_its_name(trouble, word):
    gallery = Gallery.in_memory()
    for who in range(4):
        for take in range(2):
            gallery.add(f"walker-{who}", rendered_walk(who, take))
    identifier = Identifier(gallery)
    known, unknown = (replace(rendered_walk(who, 2), trouble=trouble) for who in (0, 9))
    assert identifier.identify(known).subject == "walker-0"
    for walk in (unknown, replace(known, quality=0.05)):
        reason = identifier.identify(walk).reason
        assert reason.code == trouble
        assert word in reason
