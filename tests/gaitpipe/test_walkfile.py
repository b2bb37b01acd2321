import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from gaitpipe import walkfile
from gaitpipe.walkfile import WalkFormatError, decode_walk, encode_walk, load_walk, save_walk
from tests.gaitpipe.fakes import assert_same_walk, made_up_walk


def altered(tmp_path, **changes):
    """Write a walk file with some arrays replaced, or left out if they are None."""
    with np.load(io.BytesIO(encode_walk(made_up_walk()))) as archive:
        arrays = dict(archive) | changes
    present = {key: array for key, array in arrays.items() if array is not None}
    np.savez_compressed(tmp_path / "w.npz", **present)
    return tmp_path / "w.npz"


SINCE_FORMAT_2 = {
    "refined": False,
    "real_time": False,
    "to_upright": np.tile([[1, 0.1], [0, 1]], (12, 1, 1)),
    "picture_size": (320, 240),
    "recorded": "2026-03-01T09:30:00+01:00",
}
SINCE_FORMAT_3 = SINCE_FORMAT_2 | {
    "stride": 0.8,
    "doubt": "too_fast",
    "trouble": "weather",
    "outfit": np.arange(56, dtype=np.float32).reshape(8, 7) / 64,
    "backdrop": np.arange(48 * 64).reshape(48, 64).astype(np.int8),
}


@pytest.mark.parametrize("more", [{}, {"refined": True}, SINCE_FORMAT_3])
def test_a_walk_survives_the_round_trip(tmp_path, more):
    walk = made_up_walk(
        source="José/步\udcff.mp4", heading="away", accompanied=True, extractor=7, **more
    )
    save_walk(walk, str(tmp_path / "w.npz"))
    assert_same_walk(load_walk(str(tmp_path / "w.npz")), walk)
    assert load_walk(tmp_path / "w.npz").source == walk.source


@pytest.mark.parametrize("version", range(1, walkfile.FORMAT_VERSION + 1))
def test_every_format_version_still_opens(version):
    walk = load_walk(Path(__file__).parent / f"formats/walk-{version}.npz")
    assert (walk.start, walk.end, walk.quality, walk.source) == (0, 1.1, 0.75, "clip-0.mp4")
    assert [mask.shape for mask in walk.masks[:2]] == [(20, 8), (20, 9)]
    assert walk.silhouettes.shape == (12, 64, 64)
    fields_by_format = {1: {}, 2: SINCE_FORMAT_2, 3: SINCE_FORMAT_3}
    assert_same_walk(walk, made_up_walk(**fields_by_format[version]))


def test_a_walk_knows_when_it_began_and_which_way_it_goes():
    walk = made_up_walk(start=61.5, recorded="2026-03-01T23:59:00-05:00")
    assert (walk.time, walk.direction) == ("2026-03-02T00:00:01.500-05:00", "left")
    assert (made_up_walk().time, made_up_walk(mirrored=False).direction) == (None, "right")
    assert made_up_walk(heading="away").direction == "away"


def test_a_newer_format_is_refused_whatever_it_holds(tmp_path):
    with pytest.raises(WalkFormatError, match=r"w\.npz .* newer gaitpipe"):
        load_walk(altered(tmp_path, format=np.int64(walkfile.FORMAT_VERSION + 1), times=None))


@pytest.mark.parametrize(
    "changes",
    [
        {"format": None},
        {"format": np.int64(0)},
        {"times": np.zeros(12)},
        {"times": np.arange(11.0)},
        {"times": np.full(12, np.nan)},
        {"phase": np.arange(12.0) * 1e6},
        {"boxes": np.zeros((12, 3))},
        {"mask_shapes": np.full((12, 2), 2**31 - 1)},
        {"mask_shapes": np.full((12, 2), -1)},
        {"mask_pixels": np.zeros(5, np.uint8)},
        {"heading": np.str_("up")},
        {"recorded": None},
        {"recorded": np.str_("yesterday")},
        {"recorded": np.str_("2026-03-01T09:30:00")},
        {"recorded": np.str_("9999-12-31T23:59:59+00:00")},
        {"refined": np.ones(2, bool)},
        {"to_upright": np.zeros((12, 2, 2))},
        {"to_upright": np.tile(1e6 * np.eye(2), (12, 1, 1))},
        {"to_upright": np.eye(2)[None]},
        {"picture_size": np.array([320])},
        {"quality": np.float64("nan")},
        {"source": np.array({"pickled": True}, object)},
    ],
)
def test_invalid_contents_are_refused(tmp_path, changes):
    with pytest.raises(WalkFormatError, match=r"w\.npz is damaged or is not a walk file"):
        load_walk(altered(tmp_path, **changes))


def test_what_would_unpack_past_the_limit_is_neither_read_nor_written(tmp_path, monkeypatch):
    path = altered(tmp_path, mask_pixels=np.zeros(2**21, np.uint8))
    monkeypatch.setattr(walkfile, "MAX_BYTES", 2**20)
    with pytest.raises(WalkFormatError, match="unpacks to more than 1 MB"):
        load_walk(path)
    with pytest.raises(WalkFormatError, match="can't be stored"):
        encode_walk(made_up_walk(frames=6000))


def test_a_small_file_whose_masks_would_be_warped_to_gigabytes_is_refused(tmp_path):
    count = 30
    path = altered(
        tmp_path,
        times=np.arange(count) / 10,
        phase=np.linspace(0, 2, count),
        boxes=np.ones((count, 4)),
        mask_shapes=np.tile([16384, 8], (count, 1)),
        mask_pixels=np.full(count * 16384 * 8, 255, np.uint8),
        to_upright=np.tile([[1.0, 2], [0, 2]], (count, 1, 1)),
    )
    with pytest.raises(WalkFormatError, match="damaged"):
        load_walk(path)


def test_a_header_that_claims_terabytes_is_not_believed(tmp_path):
    path = altered(tmp_path, mask_pixels=None)
    with zipfile.ZipFile(path, "a") as archive, archive.open("mask_pixels.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (2**42,)}
        )
    with pytest.raises(WalkFormatError, match="cannot reshape"):
        load_walk(path)


def test_random_damage_is_refused_or_harmless():
    walk = made_up_walk()
    rng = np.random.default_rng(0)
    whole = encode_walk(walk)
    refused = 0
    for position in rng.integers(0, len(whole), 300):
        data = bytearray(whole)
        data[position] ^= int(rng.integers(1, 256))
        try:
            assert_same_walk(decode_walk(io.BytesIO(data), name="w", remedy=""), walk)
        except WalkFormatError:
            refused += 1
    assert refused > 150
