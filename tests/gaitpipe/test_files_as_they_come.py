"""One walk, saved in all the ways that files come, is still that walk."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorTrc
from PIL import Image

from gaitpipe.errors import GaitpipeError
from gaitpipe.outcome import Correction
from gaitpipe.pipeline import Pipeline
from gaitpipe.simulator import Camera, Person, Scene, Walker
from gaitpipe.stages.silhouette import normalise
from tests.stages.decode.clips import cover, sound, write_video

PERSON = Person()
SAME_GEI = 0.05
"""The most that two GEIs of one walk may differ, as a share of their mass."""
FINE = {"preset": "ultrafast", "crf": "18"}


@cache
def takes(fps=25, person=PERSON):
    walker = Walker(person, [(-1.5, 0.0), (1.5, 0.0)])
    return list(Scene([walker], Camera(size=(224, 144), coverage=2.8), duration=2.2).film(fps))


def pictures(fps=25):
    return [take.picture for take in takes(fps)]


def masks():
    return [take.masks[0] for take in takes()]


def solid_masks():
    return [(mask > 127).astype(np.uint8) for mask in masks()]


def video(path, frames=None, *, options=FINE, **settings):
    return write_video(path, frames or pictures(), options=options, **settings)


def folder(path, frames, *, suffix=".png", numbers=None):
    path.mkdir()
    for number, frame in zip(numbers or range(1, len(frames) + 1), frames, strict=True):
        image = frame if isinstance(frame, Image.Image) else Image.fromarray(frame)
        image.save(path / f"{number}{suffix}")
    return path


def only_walk(path):
    outcome = Pipeline(threads=1).run(path)
    assert len(outcome.walks) == 1, outcome.reason
    assert outcome.damage is None
    return outcome.walks[0]


def gei_difference(walk, other):
    one, another = walk.silhouettes.mean(axis=0), other.silhouettes.mean(axis=0)
    return np.abs(one - another).sum() / another.sum()


def assert_same(path, clean, *, mirrored=False):
    walk = only_walk(path)
    assert (walk.heading, walk.mirrored) == ("sideways", mirrored)
    assert walk.period == pytest.approx(clean.period, rel=0.02)
    assert gei_difference(walk, clean) < SAME_GEI
    return walk


def setting(**values):
    def configure(stream):
        for name, value in values.items():
            setattr(stream.codec_context, name, value)

    return configure


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return only_walk(video(tmp_path_factory.mktemp("clean") / "walk.mp4"))


@pytest.fixture(scope="module")
def clean_masks(tmp_path_factory):
    return only_walk(folder(tmp_path_factory.mktemp("clean") / "masks", masks()))


def test_the_clean_files_have_the_true_period(clean, clean_masks):
    assert [clean.period, clean_masks.period] == pytest.approx([PERSON.period] * 2, rel=0.02)


def test_the_tolerance_would_notice_another_person(tmp_path, clean):
    other = replace(PERSON, lean=7, waist_depth=0.075, thigh_swing=0.95)
    walk = only_walk(video(tmp_path / "other.mp4", [take.picture for take in takes(25, other)]))
    assert gei_difference(walk, clean) > SAME_GEI


ENCODINGS = {
    "h264.mov": {},
    "h264.mkv": {},
    "b-frames.avi": {"options": {"preset": "veryfast", "crf": "18"}},
    "h264.mts": {},
    "no-timestamps.h264": {},
    "José 步态.MP4": {"container_format": "mp4"},
    "vp9.webm": {
        "codec": "libvpx-vp9",
        "options": {"crf": "15", "deadline": "realtime", "cpu-used": "8"},
    },
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p", "options": {"qmax": "3"}},
    "full-range.mp4": {"pix_fmt": "yuvj420p"},
    "10-bit.mp4": {"codec": "libx265", "pix_fmt": "yuv420p10le"},
    "with-sound.mp4": {"before": sound(2)},
    "cover-art.mkv": {"before": cover(marked=False)},
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_containers_and_codecs(tmp_path, clean, name):
    assert_same(video(tmp_path / name, **ENCODINGS[name]), clean)


def pq(light):
    """SMPTE ST 2084, with white at 203 nits."""
    power = (light * 0.0203) ** 0.1593017578
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    """ITU-R BT.2100, with white at 75%."""
    scene = 0.265 * light ** (1 / 1.2)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


@pytest.mark.parametrize(
    ("curve", "mark"), [(pq, ColorTrc.SMPTE2084), (hlg, ColorTrc.ARIB_STD_B67)]
)
def test_hdr(tmp_path, clean, curve, mark):
    table = (255 * curve(np.linspace(0, 1, 256) ** 2.4)).round().astype(np.uint8)
    frames = [table[picture] for picture in pictures()]
    settings = {"codec": "libx265", "pix_fmt": "yuv420p10le", "configure": setting(color_trc=mark)}
    assert_same(video(tmp_path / "hdr.mov", frames, **settings), clean)


@pytest.mark.parametrize(
    ("quarters", "flipped"), [(1, False), (2, False), (3, False), (0, True), (1, True)]
)
def test_rotation_and_mirror_metadata(tmp_path, clean, quarters, flipped):
    def configure(stream):
        stream.set_display_rotation(90 * quarters, hflip=flipped)

    stored = [
        np.rot90(picture[:, ::-1] if flipped else picture, -quarters).copy()
        for picture in pictures()
    ]
    walk = assert_same(video(tmp_path / "turned.mp4", stored, configure=configure), clean)
    assert walk.boxes.mean(axis=0) == pytest.approx(clean.boxes.mean(axis=0), abs=3)


def test_portrait(tmp_path, clean):
    tall = [np.pad(picture, ((200, 56), (0, 0)), mode="edge") for picture in pictures()]
    assert_same(video(tmp_path / "portrait.mp4", tall), clean)


def test_odd_size(tmp_path, clean):
    frames = [picture[:-1, :-1] for picture in pictures()]
    assert_same(video(tmp_path / "odd.mp4", frames, pix_fmt="yuv444p"), clean)


@pytest.mark.parametrize("aspect", [Fraction(4, 3), Fraction(8, 9)], ids=["wide", "narrow"])
def test_non_square_pixels(tmp_path, clean, aspect):
    size = round(224 / aspect), 144
    frames = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures()]
    path = video(tmp_path / "wide.mp4", frames, configure=setting(sample_aspect_ratio=aspect))
    assert_same(path, clean)


@pytest.mark.parametrize("flags", [{"flags": "+ildct+ilme"}, {}], ids=["flagged", "unflagged"])
def test_interlacing(tmp_path, clean, flags):
    fields = pictures(50)
    top_rows = np.arange(144)[:, None] % 2 == 0
    frames = [
        np.where(top_rows, *fields[index : index + 2]) for index in range(0, len(fields) - 1, 2)
    ]
    assert_same(video(tmp_path / "combed.mts", frames, options=FINE | flags), clean)


@pytest.mark.parametrize(("rows", "columns"), [(24, 0), (0, 48)], ids=["letterbox", "pillarbox"])
def test_black_bars(tmp_path, clean, rows, columns):
    frames = [np.pad(picture, ((rows, rows), (columns, columns))) for picture in pictures()]
    walk = assert_same(video(tmp_path / "bars.mp4", frames), clean)
    without_bars = walk.boxes.mean(axis=0) - (columns, rows, 0, 0)
    assert without_bars == pytest.approx(clean.boxes.mean(axis=0), abs=3)


def test_burnt_in_clock(tmp_path, clean):
    frames = []
    for take in takes():
        text = f"12:00:{take.time:06.3f}"
        picture = take.picture.copy()
        frames.append(cv2.putText(picture, text, (4, 12), cv2.FONT_HERSHEY_PLAIN, 0.9, 255))
    assert_same(video(tmp_path / "clock.mp4", frames), clean)


@pytest.mark.parametrize(
    "fps", [10, 15, Fraction(30000, 1001), 60, 240], ids=lambda fps: f"{float(fps):.4g}"
)
def test_frame_rates(tmp_path, clean, fps):
    assert_same(video(tmp_path / "rate.mp4", pictures(float(fps)), rate=fps), clean)


def at_their_times(path, chosen, *, late=0):
    stamps = [round(1000 * (take.time + late)) for take in chosen]
    return video(path, [take.picture for take in chosen], milliseconds=stamps)


def test_variable_rate(tmp_path, clean):
    # The rate halves, as a phone's does when the light fails.
    chosen = takes(60)[:66:2] + takes(60)[66::4]
    assert_same(at_their_times(tmp_path / "varying.mp4", chosen), clean)


def test_dropped_frames(tmp_path, clean):
    kept = np.random.default_rng(0).random(len(takes())) > 0.2
    chosen = [take for take, keep in zip(takes(), kept, strict=True) if keep]
    assert_same(at_their_times(tmp_path / "dropped.mkv", chosen), clean)


def test_repeated_frames(tmp_path, clean):
    twice = [picture for picture in pictures(15) for _ in range(2)]
    assert_same(video(tmp_path / "repeated.mp4", twice, rate=30), clean)


def test_timestamps_that_start_late(tmp_path, clean):
    walk = assert_same(at_their_times(tmp_path / "late.mts", takes(), late=3600), clean)
    assert walk.start == pytest.approx(clean.start, abs=0.1)


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".bmp", ".tiff"])
def test_frame_folders(tmp_path, clean, suffix):
    assert_same(folder(tmp_path / "frames", pictures(), suffix=suffix), clean)


def test_gaps_in_numbering(tmp_path, clean):
    numbers = [number for number in range(len(takes())) if number % 5 != 3]
    frames = [pictures()[number] for number in numbers]
    assert_same(folder(tmp_path / "frames", frames, numbers=numbers), clean)


def with_palette(mask):
    image = Image.fromarray(mask)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    ("paint", "suffix"),
    [
        pytest.param(lambda mask: mask, ".png", id="0-1"),
        pytest.param(lambda mask: 255 * mask, ".png", id="0-255"),
        pytest.param(with_palette, ".png", id="palette"),
        pytest.param(lambda mask: mask[..., None] * np.uint8([0, 200, 60]), ".png", id="rgb"),
        pytest.param(lambda mask: 255 * mask, ".jpg", id="jpeg"),
    ],
)
def test_kinds_of_mask(tmp_path, clean_masks, paint, suffix):
    painted = [paint(mask) for mask in solid_masks()]
    assert_same(folder(tmp_path / "masks", painted, suffix=suffix), clean_masks)


def test_empty_masks(tmp_path, clean_masks):
    empty = np.zeros_like(masks()[0])
    frames = [empty if number in (20, 33) else mask for number, mask in enumerate(masks())]
    assert_same(folder(tmp_path / "masks", [empty] * 10 + frames + [empty] * 10), clean_masks)


@pytest.mark.parametrize("leftward", [False, True], ids=["rightward", "leftward"])
@pytest.mark.parametrize("width", [64, 44])
def test_masks_cropped_to_the_body(tmp_path, clean_masks, width, leftward):
    crops = [normalise(mask)[:, 32 - width // 2 : 32 + width // 2] for mask in masks()]
    frames = [crop[:, ::-1] if leftward else crop for crop in crops]
    assert_same(folder(tmp_path / "masks", frames), clean_masks, mirrored=leftward)


def test_frames_stamped_in_bursts(tmp_path, clean):
    stamps = [number // 10 * 400 + number % 10 for number in range(len(takes()))]
    assert_same(video(tmp_path / "bursts.mkv", milliseconds=stamps), clean)


def test_a_clock_set_forward_in_mid_walk(tmp_path, clean):
    stamps = [40 * number + 3_600_000 * (number > 27) for number in range(len(takes()))]
    assert_same(video(tmp_path / "summer-time.mkv", milliseconds=stamps), clean)


def test_thermal_counts_in_a_tiff_stack(tmp_path, clean):
    first, *others = (
        Image.fromarray(7800 + 2 * picture.astype(np.uint16)) for picture in pictures()
    )
    first.save(tmp_path / "thermal.tif", save_all=True, append_images=others)
    assert_same(tmp_path / "thermal.tif", clean)


def test_body_part_labels(tmp_path, clean_masks):
    frames = [mask * (1 + np.arange(144, dtype=np.uint8)[:, None] // 8) for mask in solid_masks()]
    assert_same(folder(tmp_path / "parts", frames), clean_masks)


def test_the_time_of_day_is_read_from_the_name(tmp_path, clean):
    walk = only_walk(video(tmp_path / "hall-20250314T092653Z.mp4"))
    assert (walk.recorded, clean.recorded) == ("2025-03-14T09:26:53+00:00", "")


def test_a_clip_is_stretched_turned_cropped_and_trimmed_as_asked(tmp_path, clean):
    framed = [
        np.pad(picture, ((10, 0), (20, 4)), mode="edge")
        for picture in pictures()[:1] * 25 + pictures()
    ]
    stored = [
        cv2.resize(np.rot90(picture), (100, 248), interpolation=cv2.INTER_AREA)
        for picture in framed
    ]
    path = video(tmp_path / "awkward.mp4", stored * 2)
    pipeline = Pipeline(
        aspect=154 / 248, rotate=90, crop=(20, 10, 224, 144), start=1, end=3.17, threads=1
    )
    (walk,) = pipeline.run(path).walks
    assert gei_difference(walk, clean) < SAME_GEI
    assert walk.start == pytest.approx(1 + clean.start, abs=0.1)
    assert walk.boxes.mean(axis=0) == pytest.approx(clean.boxes.mean(axis=0), abs=3)
    assert {shown.picture.shape for shown in pipeline.open(path, colour=True)} == {(144, 224, 3)}


def test_every_setting_is_in_the_fingerprint():
    settings = [
        {},
        {"fps": 25},
        {"aspect": 2},
        {"rotate": 90},
        {"crop": (0, 0, 50, 50)},
        {"start": 1},
        {"end": 9},
    ]
    assert len({Pipeline(**each).fingerprint for each in settings}) == len(settings)


@pytest.mark.parametrize(
    "settings",
    [{"aspect": 0}, {"rotate": 45}, {"crop": (0, 0, 1, 50)}, {"start": -1}, {"start": 2, "end": 1}],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(GaitpipeError, match=next(iter(settings))):
        Pipeline(**settings)


@pytest.mark.parametrize(
    ("settings", "code"), [({"crop": (500, 0, 50, 50)}, "bad_crop"), ({"start": 60}, "bad_start")]
)
def test_settings_that_miss_the_clip_say_so(tmp_path, settings, code):
    assert Pipeline(**settings).run(write_video(tmp_path / "a.mp4")).code == code


@pytest.mark.parametrize(
    ("store", "correction"),
    [
        pytest.param(
            lambda picture: np.rot90(picture, -1), Correction(rotate=270), id="on its side"
        ),
        pytest.param(
            lambda picture: cv2.resize(picture, (112, 144), interpolation=cv2.INTER_AREA),
            Correction(aspect=224 / 144),
            id="half width",
        ),
    ],
)
def test_a_turned_or_squeezed_clip_is_read_again_the_right_way(tmp_path, clean, store, correction):
    path = video(tmp_path / "odd.mp4", [store(picture) for picture in pictures()])
    pipeline = Pipeline(threads=1)
    outcome = pipeline.run(path)
    assert outcome.correction == correction, outcome.reason
    assert gei_difference(outcome.walks[0], clean) < SAME_GEI
    assert next(iter(pipeline.corrected(outcome).open(path))).picture.shape == (144, 224)
