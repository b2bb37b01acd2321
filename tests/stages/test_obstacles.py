"""Things in the way, things that never keep still, and crowds."""

import cv2
import numpy as np
import pytest

from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Scene
from gaitpipe.simulator.scenery import mottle
from gaitpipe.stages.tracking import tracker
from tests.filming import Film, walker

WIDE = Camera((480, 200), distance=10)


def pole(width):
    def draw(picture, time):
        picture[:, 160 - width // 2 : 160 + width // 2] = 90

    return draw


def rail(picture, time):
    picture[120:127] = 210


def lamp_bands(picture, time):
    gains = 1 + 0.12 * np.sin(np.arange(len(picture)) / 19 + 17 * time)
    picture[:] = np.clip(picture * gains[:, None], 0, 255)


def burnt_in_text(picture, time):
    font = cv2.FONT_HERSHEY_SIMPLEX
    clock = f"12:00:{time:05.2f}"
    ticker = "NEWS AT TEN " * 9
    for colour, thickness in ((0, 5), (255, 2)):
        cv2.putText(picture, clock, (8, 40), font, 1.3, colour, thickness)
        cv2.putText(picture, ticker, (round(-70 * time), 232), font, 1, colour, thickness)


def hedge(rows, width):
    """Leaves of strong contrast, each clump of which sways in its own time."""
    rng = np.random.default_rng(0)
    size = (width, rows.stop - rows.start)
    leaves = cv2.GaussianBlur(rng.standard_normal(size[::-1], np.float32), (0, 0), 1.3)
    leaves = np.clip(100 + 45 * leaves / leaves.std(), 0, 255).astype(np.uint8)
    y, x = np.indices(size[::-1], np.float32)
    phase = 3 * mottle(rng, size, roughness=0.9)

    def draw(picture, time):
        across = 3 * np.sin(7 * time + phase)
        down = 2 * np.sin(4.3 * time - phase)
        picture[rows] = cv2.remap(
            leaves, x + across, y + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )

    return draw


@pytest.mark.parametrize(
    ("overlay", "fit"),
    [
        pytest.param(pole(8), 0.85, id="pole"),
        pytest.param(pole(44), 0.8, id="pillar"),
        pytest.param(rail, 0.8, id="rail"),
        pytest.param(lamp_bands, 0.88, id="banding"),
        pytest.param(burnt_in_text, 0.88, id="text"),
    ],
)
def test_one_walker_gives_one_whole_walk(film, overlay, fit):
    actor = walker()
    clip = film(Scene([actor]), fps=15, overlay=overlay)
    (walk,) = clip.run().walks
    assert not walk.accompanied
    assert (walk.end - walk.start) * actor.route.speed > 3.4
    assert walk.period == pytest.approx(actor.person.period, rel=0.05)
    assert clip.fit(walk) > fit


def test_whoever_comes_out_from_behind_a_pillar_may_be_somebody_else(film):
    goes_in = walker(1, [(-2.9, 0.0), (0.0, 0.0)])
    comes_out = walker(2, [(0.0, 0.0), (-2.9, 0.0)], start=2.6)
    clip = film(Scene([goes_in, comes_out]), fps=15, overlay=pole(60))
    walks = clip.run().walks
    assert [set(clip.overlaps(walk).argmax(axis=1)) for walk in walks] == [{0}, {1}]


@pytest.mark.parametrize("rows", [slice(0, 70), slice(0, 120)], ids=["beside", "behind"])
def test_four_walkers_by_a_hedge(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(tracker, "MOST_WALKERS", 6)
    actors = [walker(n, [(2.0 * n - 5.5, 0.0), (2.0 * n - 1.5, 0.0)]) for n in range(4)]
    camera = Camera((560, 220), distance=14, coverage=4.6, aim=1.6)
    clip = Film.of(tmp_path / "a.mp4", Scene(actors, camera), fps=12, underlay=hedge(rows, 560))
    outcome = clip.run()
    owners = [clip.overlaps(walk).mean(axis=0).argmax() for walk in outcome.walks]
    assert sorted(owners) == [0, 1, 2, 3]
    assert min(map(clip.fit, outcome.walks)) > 0.75


def test_leaves_and_text_alone_give_no_walk_and_few_bodies(film):
    clip = film(
        Scene([], duration=4), fps=12, underlay=hedge(slice(60, 190), 320), overlay=burnt_in_text
    )
    assert not clip.run().walks
    assert max(len(frame.bodies) for frame in Pipeline().frames(clip.path)) <= 4


def test_a_crowded_stretch_is_skipped_and_named(film, monkeypatch):
    monkeypatch.setattr(tracker, "MOST_WALKERS", 1)
    pair = [walker(1, [(-1.5, 0.0), (0.0, 0.0)]), walker(2, [(0.5, 0.0), (2.0, 0.0)])]
    alone = Scene([walker()])
    crowd = Scene(pair, seed=2, wall=-2)
    assert film(crowd, fps=12).run().code == "too_crowded"
    outcome = film(alone, crowd, alone, fps=12).run()
    before, after = outcome.walks
    (skipped,) = (refusal for refusal in outcome.refusals if refusal.code == "too_crowded")
    assert before.end < skipped.start < skipped.end < after.start
    assert "past gaitpipe's limit" in outcome.damage
