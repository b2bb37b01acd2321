import numpy as np
import pytest

from gaitpipe.stages.decode import open_footage
from gaitpipe.stages.decode.video.timestamps import Clock, Stamped, timed
from tests.stages.decode.clips import scene, write_video

N = np.arange(30)
TRUE = N * 0.04


def times(stamps, indices=N, *, interval=0.04):
    frames = (Stamped(stamp, scene(index)) for stamp, index in zip(stamps, indices, strict=True))
    return [frame.time for frame in timed(frames, Clock(interval=interval))]


FAULTS = {
    "bursts": N // 10 * 0.4 + N % 10 / 1000,
    "pairs": N // 2 * 0.08,
    "whole seconds": N // 25 * 1.0,
    "one stall": np.where((N > 10) & (N < 20), 0.76 + (N - 19) / 1000, TRUE),
    "a rogue far ahead": TRUE + 36_000 * (N == 12),
    "a rogue just ahead": TRUE + 0.5 * (N == 12),
    "a rogue behind": 100 + TRUE - 100 * (N == 12),
    "two rogues": TRUE + 36_000 * np.isin(N, [12, 13]),
    "set back": 500 + TRUE - 500 * (N > 12),
    "set forward": TRUE + 3600 * (N > 12),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_faulty_timestamps_give_the_true_times(fault):
    assert times(FAULTS[fault]) == pytest.approx(TRUE, abs=1e-3)


def test_bursts_are_spread_though_the_stated_rate_is_nonsense():
    assert times(FAULTS["bursts"] * 2, interval=0.001) == pytest.approx(2 * TRUE, abs=1e-3)


@pytest.mark.parametrize(
    "shown", [0 * N, N + 10 * (N > 12)], ids=["a still scene", "somebody elsewhere"]
)
def test_a_recorder_s_pause_is_kept(shown):
    assert times(FAULTS["set forward"], shown) == pytest.approx(FAULTS["set forward"])


def test_a_long_run_of_fast_frames_is_no_burst():
    stamps = np.cumsum([0] + [1 / 30] * 5 + [1 / 240] * 50 + [1 / 30] * 5)
    assert times(stamps, range(len(stamps)), interval=1 / 30) == pytest.approx(stamps)


def test_a_transport_stream_whose_clock_is_set_far_back_goes_straight_on(tmp_path):
    first = write_video(
        tmp_path / "a.ts", [scene(0)] * 15, milliseconds=(500_000 + 40 * N[:15]).tolist()
    )
    first.write_bytes(
        first.read_bytes() + write_video(tmp_path / "b.ts", [scene(0)] * 15).read_bytes()
    )
    assert [frame.time for frame in open_footage(first)] == pytest.approx(TRUE, abs=1e-3)
