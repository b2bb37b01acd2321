import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from gaitpipe.stages.decode import UnreadableError, open_footage
from gaitpipe.stages.decode.pictures.numbering import frame_ticks
from tests.stages.decode.clips import likeness, scene


def body(index, *, width=96, height=64):
    mask = np.zeros((height, width), np.uint8)
    return cv2.ellipse(
        mask, (width // 2 + index - 6, height // 2), (9, height // 2 - 1), 0, 0, 360, 255, -1
    )


def save(folder, images, *, suffix=".png"):
    for number, image in enumerate(images, start=1):
        if isinstance(image, np.ndarray):
            image = Image.fromarray(image)
        image.save(folder / f"{number}{suffix}")
    return folder


def with_palette(mask):
    image = Image.fromarray(mask // 255)
    image.putpalette([0, 0, 0, 0, 0, 128])
    return image


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".bmp", ".tiff", ".pgm", ".webp"])
def test_photographs_come_in_natural_order(tmp_path, suffix):
    save(tmp_path, [scene(index) for index in range(12)], suffix=suffix)
    for junk in (f"._1{suffix}", "Thumbs.db", "notes.txt", "poster.png"):
        (tmp_path / junk).write_bytes(b"junk")
    footage = open_footage(tmp_path, fps=10)
    frames = list(footage)
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10)
    assert all(likeness(frame.picture, scene(index)) > 0.98 for index, frame in enumerate(frames))
    assert (footage.is_masks, footage.damage) == (False, None)


@pytest.mark.parametrize(
    ("stems", "ticks"),
    [
        ([52, 53, 56, 57], [0, 1, 4, 5]),
        ([2, 4, 6, 8], [0, 1, 2, 3]),
        ([5, 15, 25, 45], [0, 1, 2, 4]),
        (["p7-00_1-009", "p7-00_1-010", "p7-00_1-012"], [0, 1, 3]),
        (["1_cam2", "2_cam2", "4_cam2"], [0, 1, 3]),
        (
            [1700000000000, 1700000000033, 1700000000067, 1700000000100, 1700000000167],
            [0, 1, 2, 3, 5],
        ),
        ([120059920, 120059960, 120100000, 120100040], [0, 1, 2, 3]),
        (["12-00-59.920", "12-00-59.960", "12-01-00.000"], [0, 1, 2]),
    ],
)
def test_gaps_in_numbering_are_time_but_strides_and_timestamps_are_not(stems, ticks):
    assert frame_ticks([f"{stem}.png" for stem in stems]) == ticks


@pytest.mark.parametrize(
    ("convert", "suffix"),
    [
        pytest.param(lambda mask: mask, ".png", id="0/255"),
        pytest.param(lambda mask: mask // 255, ".png", id="0/1"),
        pytest.param(lambda mask: mask > 0, ".bmp", id="one bit"),
        pytest.param(lambda mask: 255 - mask, ".png", id="black on white"),
        pytest.param(lambda mask: np.clip(mask, 16, 235), ".png", id="video range"),
        pytest.param(lambda mask: (mask // 255).astype(np.uint16), ".png", id="16 bits"),
        pytest.param(lambda mask: (mask / 255).astype(np.float32), ".tif", id="float"),
        pytest.param(with_palette, ".png", id="palette"),
        pytest.param(lambda mask: np.dstack([mask] * 3), ".png", id="RGB"),
        pytest.param(lambda mask: np.dstack([mask, 0 * mask, 0 * mask]), ".png", id="red"),
        pytest.param(lambda mask: np.dstack([0 * mask] * 3 + [mask]), ".png", id="alpha"),
        pytest.param(lambda mask: mask, ".jpg", id="JPEG"),
    ],
)
@pytest.mark.parametrize("width", [44, 160])
def test_masks_of_every_kind_become_0_and_255(tmp_path, convert, suffix, width):
    masks = [0 * body(0, width=width), *(body(index, width=width) for index in range(11))]
    footage = open_footage(save(tmp_path, map(convert, masks), suffix=suffix))
    assert footage.is_masks
    assert np.array_equal([frame.picture for frame in footage], masks)


def test_soft_masks_keep_their_greys_and_sizes(tmp_path):
    masks = [cv2.GaussianBlur(body(index, width=50 + index), (0, 0), 2) for index in range(12)]
    footage = open_footage(save(tmp_path, masks))
    assert footage.is_masks
    assert all(
        np.array_equal(frame.picture, mask) for frame, mask in zip(footage, masks, strict=True)
    )


def test_masks_are_found_among_mostly_empty_frames(tmp_path):
    masks = [0 * body(0)] * 60
    masks[1] = masks[2] = body(0)
    assert open_footage(save(tmp_path, masks)).is_masks


@pytest.mark.parametrize("kind", ["thermal", "black bars", "overexposed", "dim"])
def test_stark_photographs_are_not_masks(tmp_path, kind):
    noise = np.random.default_rng(0).integers(0, 14, (64, 96), np.uint8)
    picture = {
        "thermal": np.where(body(0), 235, 2).astype(np.uint8) + noise,
        "black bars": np.pad(scene(0), ((0, 0), (150, 150))),
        "overexposed": np.where(body(0), scene(0), 255).astype(np.uint8),
        "dim": scene(0) // 12,
    }[kind]
    footage = open_footage(save(tmp_path, [picture] * 3))
    assert not footage.is_masks
    assert np.array_equal(next(iter(footage)).picture, picture)


def test_deep_photographs_fill_eight_bits(tmp_path):
    pictures = [scene(index).astype(np.uint16) * 16 for index in range(3)]
    frames = list(open_footage(save(tmp_path, pictures)))
    assert likeness(frames[1].picture, scene(1)) > 0.999
    assert frames[1].picture.max() == 255


def test_damaged_and_odd_sized_frames_become_gaps(tmp_path):
    save(tmp_path, [scene(index, width=50 if index == 3 else 96) for index in range(6)])
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:60])
    footage = open_footage(tmp_path, fps=1)
    assert [frame.time for frame in footage] == [0, 1, 3, 4]
    assert "2 of 6" in footage.damage


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["notes.txt", "poster.png"], "holds no videos"),
        (["in1.png", "in2.png", "gt1.png", "gt2.png"], "more than one sequence"),
        (["1.png", "1.jpg", "2.png"], "more than one sequence"),
        (["1.png", "2.png"], "only damaged"),
    ],
)
def test_folders_that_are_not_one_clip_are_refused(tmp_path, names, cause):
    for name in names:
        (tmp_path / name).write_bytes(b"junk")
    with pytest.raises(UnreadableError, match=cause):
        list(open_footage(tmp_path))


def test_a_still_is_one_upright_frame(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene(0))).convert("RGB").save(tmp_path / "空 %d.jpg", exif=exif)
    (frame,) = open_footage(tmp_path / "空 %d.jpg")
    assert frame.time == 0
    assert likeness(frame.picture, scene(0)) > 0.98


@pytest.mark.parametrize("side", [7000, 10_000, 60_000])
def test_oversized_pictures_are_refused_from_the_header(tmp_path, side):
    data = bytearray(save(tmp_path, [scene(0)] * 2).joinpath("1.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "1.png").write_bytes(data)
    with pytest.raises(UnreadableError, match="limit of 36 megapixels"):
        open_footage(tmp_path)


def test_thermal_counts_fill_eight_bits_despite_dead_and_hot_pixels(tmp_path):
    frames = [7800 + scene(index).astype(np.uint16) for index in range(4)]
    for frame in frames:
        frame[40, 10], frame[50, 30] = 0, 65535
    footage = open_footage(save(tmp_path, frames))
    assert not footage.is_masks
    assert np.ptp(list(footage)[2].picture[:30]) > 200


def parts(mask):
    return (mask > 0) * (1 + np.arange(len(mask), dtype=np.uint8)[:, None] // 4)


COLOURS = np.random.default_rng(0).integers(0, 256, (17, 3), np.uint8)


@pytest.mark.parametrize(
    "paint",
    [
        pytest.param(parts, id="part numbers"),
        pytest.param(lambda mask: 15 * parts(mask), id="greys"),
        pytest.param(lambda mask: 1000 * parts(mask).astype(np.uint16), id="16 bits"),
        pytest.param(lambda mask: COLOURS[parts(mask)], id="colours"),
        pytest.param(
            lambda mask: np.uint8([[68, 1, 84], [253, 231, 37]])[mask // 255], id="two colours"
        ),
        pytest.param(
            lambda mask: np.uint8([[0, 0, 255], [255, 0, 0]])[mask // 255], id="red on blue"
        ),
    ],
)
def test_masks_in_flat_colours_become_0_and_255(tmp_path, paint):
    masks = [0 * body(0, width=44), *(body(index, width=44) for index in range(11))]
    footage = open_footage(save(tmp_path, map(paint, masks)))
    assert footage.is_masks
    assert np.array_equal([frame.picture for frame in footage], masks)


def test_masks_with_a_few_greys_along_the_outline_stay_soft(tmp_path):
    large = [body(index, width=192, height=128) for index in range(6)]
    masks = [cv2.resize(mask, (96, 64), interpolation=cv2.INTER_AREA) for mask in large]
    assert np.array_equal([frame.picture for frame in open_footage(save(tmp_path, masks))], masks)


def stack(path, pictures, **options):
    first, *others = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize(
    ("name", "step", "rate_known"), [("a.TIF", 0.04, False), ("a.gif", 0.1, True)]
)
def test_stacks_are_clips(tmp_path, name, step, rate_known):
    footage = open_footage(stack(tmp_path / name, map(scene, range(12)), duration=100))
    assert [frame.time for frame in footage] == pytest.approx(np.arange(12) * step)
    assert all(likeness(frame.picture, scene(index)) > 0.99 for index, frame in enumerate(footage))
    assert (footage.is_masks, footage.rate_known, footage.damage) == (False, rate_known, None)
    assert list(open_footage(tmp_path / name, fps=5))[-1].time == pytest.approx(2.2)
    assert open_footage(stack(tmp_path / name, map(body, range(12)))).is_masks


@pytest.mark.parametrize("name", ["a.tif", "a.gif"])
def test_a_cut_off_stack_gives_what_it_holds(tmp_path, name):
    noise = np.random.default_rng(0).integers(0, 30, (12, 64, 96), np.uint8)
    path = stack(tmp_path / name, [scene(index) + noise[index] for index in range(12)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 5 // 8])
    footage = open_footage(path)
    assert len(list(footage)) == 7
    assert "damaged" in footage.damage


def test_a_folder_s_rate_is_known_only_if_it_is_given(tmp_path):
    save(tmp_path, [scene(0)] * 2)
    assert [open_footage(tmp_path, fps=fps).rate_known for fps in (None, 25)] == [False, True]
