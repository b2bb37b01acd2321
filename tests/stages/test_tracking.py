"""The states that a track goes through, with plain blocks for bodies."""

import numpy as np
import pytest

from gaitpipe.stages.frame import Body, Frame, Pyramid
from gaitpipe.stages.geometry import Box
from gaitpipe.stages.tracking.track import LONGEST_WAIT, State
from gaitpipe.stages.tracking.tracker import Tracker

FPS = 10
PICTURE = Pyramid.of(np.zeros((200, 1000), np.uint8))


def block(left, right=None, *, top=50, height=100, crowding=0):
    box = Box(left, top, 30 if right is None else right - left, height)
    return Body(box, np.full((round(box.height), round(box.width)), 255, np.uint8), crowding)


def pair(first, second, **merged):
    """Two people at these places, who are one body where they touch."""
    if abs(first - second) > 30:
        return [block(first), block(second)]
    return [block(min(first, second), max(first, second) + 30, **merged)]


def tracks_of(bodies_at, seconds):
    times = np.arange(seconds * FPS) / FPS
    frames = (Frame(time, PICTURE, bodies=bodies_at(time)) for time in times.tolist())
    return [track for track in Tracker().follow(frames) if track.established]


def test_people_who_cross_briskly_keep_their_tracks():
    tracks = tracks_of(lambda time: pair(100 + 80 * time, 420 - 80 * time), 4)
    followed = [track for track in tracks if track.state is State.FOLLOWED]
    assert sorted(round(track.last.x - track.first.x) for track in followed) == [-312, 312]


def test_people_who_merge_at_a_like_pace_lose_their_tracks():
    tracks = tracks_of(lambda time: pair(100 + 90 * time, 160 + 75 * time, crowding=1), 5)
    assert [track.state for track in tracks] == [State.LOST, State.LOST, State.MERGED]


def test_a_merged_body_is_followed_again_once_it_has_long_been_one_person():
    def bodies_at(time):
        return pair(100 + 90 * time, 160 + 75 * time) if time < 2.5 else [block(100 + 90 * time)]

    merged, alone = tracks_of(bodies_at, 6)[-2:]
    assert (merged.state, alone.state) == (State.MERGED, State.FOLLOWED)
    assert alone.first.time - merged.first.time == pytest.approx(LONGEST_WAIT, abs=0.15)


@pytest.mark.parametrize(("height", "count"), [(100, 1), (130, 2)])
def test_a_hidden_walker_goes_on_only_as_someone_of_their_height(height, count):
    def bodies_at(time):
        if 2 <= time < 3:
            return []
        return [block(100 + 80 * time, height=100 if time < 2 else height)]

    assert len(tracks_of(bodies_at, 5)) == count


def test_a_track_ends_soon_after_its_walker_stops():
    walking, standing = tracks_of(lambda time: [block(100 + 80 * min(time, 3))], 8)
    assert walking.last.time == pytest.approx(3.3, abs=0.4)
    assert standing.first.x == standing.last.x
