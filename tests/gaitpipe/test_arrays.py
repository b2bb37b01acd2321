from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gaitpipe
from gaitpipe.simulator import Camera, Person, Walker
from gaitpipe.simulator.drawing import fill

pytestmark = pytest.mark.usefixtures("quick")


def masks_of(subject, take=0, frames=50):
    camera = Camera((160, 120), coverage=2.8)
    person = Person.random(np.random.default_rng(subject))
    person = person.on_another_walk(np.random.default_rng([1, take]))
    pieces = Walker(person, [(-1.3, 0), (1.3, 0)]).pieces(np.arange(frames) / 25)
    return np.stack([fill(camera.project(each), camera.size) for each in pieces]) > 127


def saved(masks):
    np.save("masks.npy", masks)
    return "masks.npy"


@pytest.fixture(scope="module")
def masks():
    return masks_of(1)


@pytest.mark.parametrize(
    "form",
    [
        lambda masks: masks,
        lambda masks: masks.astype(np.int64),
        lambda masks: masks.astype(np.float32),
        lambda masks: list(masks.astype(np.uint8) * 255),
        lambda masks: iter([masks]),
        saved,
    ],
)
def test_an_array_gives_the_walk_that_its_pictures_do(masks, form):
    Path("frames").mkdir()
    for number, mask in enumerate(masks):
        Image.fromarray(mask).save(f"frames/{number}.png")
    (expected,) = gaitpipe.find_walks("frames")
    (walk,) = gaitpipe.find_walks(form(masks))
    np.testing.assert_array_equal(walk.silhouettes, expected.silhouettes)


def test_people_are_enrolled_and_identified_from_memory(masks):
    with gaitpipe.Gallery.in_memory() as gallery:
        done = gaitpipe.enroll({"ann": masks, "bo": gaitpipe.find_walks(masks_of(2))}, gallery)
        assert [(each.name, each.added) for each in done] == [("ann", 1), ("bo", 1)]
        assert gaitpipe.enroll(masks, gallery, name="ann")[0].already_there == 1
        results = gaitpipe.identify([masks_of(2, 1), masks_of(1, 1)], gallery, method="gei+nn")
    assert [(each.source, each.candidates[0].subject) for each in results] == [
        ("clip-1", "bo"),
        ("clip-2", "ann"),
    ]


def test_what_is_no_clip_is_explained(masks):
    np.save("objects.npy", np.array([{}]))
    assert "the shape (120, 160)" in gaitpipe.examine(masks[0])[0].reason
    assert "no plain array" in gaitpipe.examine("objects.npy")[0].reason
    with pytest.raises(gaitpipe.GaitpipeError, match="Give only paths, or only arrays"):
        gaitpipe.examine([masks, "objects.npy"])
    with pytest.raises(gaitpipe.GaitpipeError, match="needs files"):
        gaitpipe.process(masks, "out")
