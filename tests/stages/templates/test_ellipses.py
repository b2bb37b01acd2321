import math

import numpy as np
import pytest

from gaitpipe.stages.templates.ellipses import (
    REGIONS,
    fit_ellipse,
    key_poses,
    pose_features,
    seven_ellipses,
)


def drawn(x, y, major, minor, angle):
    down, right = np.mgrid[:400, :400] + 0.5 - np.array([y, x])[:, np.newaxis, np.newaxis]
    along = right * np.sin(angle) - down * np.cos(angle)
    across = right * np.cos(angle) + down * np.sin(angle)
    return np.uint8(255) * ((along / major) ** 2 + (across / minor) ** 2 <= 1)


def assert_recovers(ellipse, x, y, major, minor, angle):
    assert (ellipse.x, ellipse.y, ellipse.major, ellipse.minor) == pytest.approx(
        (x, y, major, minor), abs=0.3
    )
    assert ellipse.angle == pytest.approx(angle, abs=0.02)
    assert ellipse.area == pytest.approx(math.pi * major * minor, rel=0.02)


@pytest.mark.parametrize("angle", [-1.4, -0.5, 0, 0.3, 1.2])
def test_recovers_a_drawn_ellipse(angle):
    assert_recovers(fit_ellipse(drawn(170.3, 210, 90, 35, angle)), 170.3, 210, 90, 35, angle)


def test_recovers_a_body_drawn_as_seven_ellipses():
    parts = [
        (204, 30, 30, 20, 0),
        (245, 135, 50, 25, 0.2),
        (155, 135, 50, 25, -0.1),
        (240, 255, 40, 18, -0.4),
        (160, 255, 40, 18, 0.3),
        (270, 355, 40, 14, -0.2),
        (130, 355, 40, 14, 0.6),
    ]
    ellipses = seven_ellipses(sum(drawn(*part) for part in parts))
    assert tuple(ellipses) == REGIONS
    for ellipse, part in zip(ellipses.values(), parts, strict=True):
        assert_recovers(ellipse, *part)


@pytest.mark.parametrize(("top", "left", "scale"), [(0, 20, 1), (30, 71, 2)])
def test_a_blocks_features_follow_the_definition_at_any_place_and_size(top, left, scale):
    block = np.zeros((200, 200), np.uint8)
    block[top : top + 60 * scale, left : left + 12 * scale] = 255
    features = pose_features(block)
    regions = dict(zip(REGIONS, features[:-1].reshape(7, 5), strict=True))
    np.testing.assert_allclose(
        regions["front torso"], [3 / 60, 20 / 60, 6 / 20, 0, 1 / 6], atol=0.005
    )
    np.testing.assert_allclose(
        regions["back calf"], [-3 / 60, 52.5 / 60, 6 / 15, 0, 1 / 8], atol=0.005
    )
    assert regions["head"][4] == pytest.approx(1 / 6)
    assert features[-1] == pytest.approx(0.5)


def test_empty_regions_give_finite_features():
    head_only = np.zeros((64, 64), np.uint8)
    head_only[:5, 30:35] = head_only[63, 0] = 255
    assert np.isfinite([pose_features(head_only), pose_features(0 * head_only)]).all()


def test_key_poses_are_each_steps_widest_and_narrowest(make_walk):
    walk = make_walk(np.arange(0.2, 1.6, 0.04))
    poses = key_poses(walk.silhouettes, walk.phase)
    widths = (walk.silhouettes > 127).any(axis=1).sum(axis=1)
    np.testing.assert_allclose(
        (poses > 127).any(axis=2).sum(axis=2), [[widths.max(), widths.min()]] * 3, atol=2
    )


def test_a_step_lost_in_a_gap_is_left_out(make_walk):
    walk = make_walk(np.r_[0:0.3:0.04, 0.7:1.3:0.04])
    assert len(key_poses(walk.silhouettes, walk.phase)) == 2
