from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from gaitpipe.errors import GaitpipeError
from gaitpipe.identification.result import Result
from gaitpipe.inputs import find_clips
from gaitpipe.pipeline import Outcome, Pipeline
from gaitpipe.reports import labels
from gaitpipe.reports.annotate import NAMED, UNKNOWN, Tag, annotate, label_text
from gaitpipe.stages.decode import open_footage
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import made_up_walk
from tests.stages.decode.clips import REPEATABLE

RED, BLUE = (170, 40, 50), (30, 60, 160)
MATCH = Result(source="", decision="match", subject="José", method="auto")
STRANGER = Result(source="", decision="unknown", method="auto")


def scene(width=160, height=120):
    picture = np.full((height, width, 3), BLUE, np.uint8)
    picture[:20, :20] = RED
    return picture


def block_walk(left, times):
    """A solid block, 30 by 60, whose mask has half the picture's resolution."""
    return replace(
        made_up_walk(frames=len(times)),
        times=np.array(times),
        boxes=np.tile([left, 50.0, 30, 60], (len(times), 1)),
        masks=(np.full((30, 15), 255, np.uint8),) * len(times),
    )


def colour_video(path, picture, *, milliseconds=range(0, 1000, 100), configure=None):
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", rate=10, options={"crf": "10"} | REPEATABLE["libx264"]
        )
        codec = stream.codec_context
        codec.height, codec.width = picture.shape[:2]
        codec.pix_fmt = "yuv444p"
        codec.time_base = Fraction(1, 1000)
        if configure:
            configure(stream)
        for stamp in milliseconds:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts = stamp
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def annotated(path, out, walks=None, results=(MATCH,)):
    walks = (block_walk(40, [0, 0.1]),) if walks is None else walks
    return annotate(find_clips([path])[0], Outcome(str(path), walks), results, out, Pipeline())


def shots(path):
    return list(open_footage(path, colour=True))


def test_the_copy_is_upright_in_colour_and_fit_for_a_browser(tmp_path):
    stamps = [5000, 5100, 5130, 5400, 5450, 5900]
    source = colour_video(
        tmp_path / "a.mp4",
        np.rot90(scene(161, 121), -1),
        milliseconds=stamps,
        configure=lambda stream: stream.set_display_rotation(90),
    )
    copy = annotated(source, tmp_path / "out")
    with av.open(copy) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert (codec.width, codec.height) == (162, 122)
    assert copy.read_bytes().index(b"moov") < copy.read_bytes().index(b"mdat")
    assert [shot.time for shot in shots(copy)] == pytest.approx(
        [stamp / 1000 - 5 for stamp in stamps]
    )
    picture = shots(copy)[-1].picture
    assert picture[[8, 8], [8, 150]] == pytest.approx(np.array([RED, BLUE]), abs=6)


def test_each_walker_is_marked_only_where_and_while_seen(tmp_path):
    walks = block_walk(40, [0.1, 0.2, 0.3, 0.7, 0.8]), block_walk(115, [0.3, 0.4, 0.5])
    copy = annotated(
        colour_video(tmp_path / "a.mp4", scene()), tmp_path / "out", walks, [MATCH, STRANGER]
    )
    pictures = [shot.picture.astype(int) for shot in shots(copy)]

    def labelled(columns, colour):
        near = [np.abs(picture[30:48, columns] - colour).max(axis=2) < 40 for picture in pictures]
        return [number for number, pixels in enumerate(near) if pixels.sum() > 40]

    assert labelled(slice(35, 75), NAMED) == [1, 2, 3, 4, 5, 6, 7, 8]
    assert labelled(slice(100, 160), UNKNOWN) == [3, 4, 5]
    assert np.flatnonzero(pictures[1][80, :, 1] > 130).tolist() == [40, 69]
    assert not (pictures[5][80, :100, 1] > 130).any()


@pytest.mark.parametrize("height", [60, 112])
def test_a_label_never_covers_a_head_near_the_top_of_the_picture(height):
    walk = replace(block_walk(40, [0.0, 0.1]), boxes=np.tile([40.0, 4, 30, height], (2, 1)))
    picture = scene()
    Tag(walk, NAMED, label_text(MATCH)).draw(picture, 0)
    assert (picture[7:25, 43:67] == BLUE).all()
    picture[2 : height + 6, 38:72] = 0
    assert (picture == NAMED).all(axis=2).sum() > 100


def test_a_folder_of_frames(tmp_path):
    (tmp_path / "frames").mkdir()
    for number in range(4):
        Image.fromarray(scene()).save(tmp_path / "frames" / f"{number}.png")
    last = shots(annotated(tmp_path / "frames", tmp_path / "out"))[-1]
    assert last.time == pytest.approx(3 / 25)
    assert last.picture[8, 8] == pytest.approx(RED, abs=6)


def test_copies_replace_neither_each_other_nor_their_sources(tmp_path):
    sources = [colour_video(tmp_path / folder / "a.mp4", scene()) for folder in "xy"]
    copies = [annotated(source, tmp_path / "x") for source in sources * 2]
    assert len({*copies, *sources}) == 4
    assert not (tmp_path / "x/.gaitpipe-ignore").exists()


def test_a_new_output_folder_is_left_out_of_searches(tmp_path):
    source = colour_video(tmp_path / "a.mp4", scene())
    annotated(source, tmp_path / "out")
    assert [clip.path for clip in find_clips([tmp_path])] == [source]


def test_nothing_is_written_without_footage_or_without_a_walk(tmp_path):
    save_walk(made_up_walk(), tmp_path / "a.npz")
    (tmp_path / "masks").mkdir()
    mask = np.pad(np.full((40, 20), 255, np.uint8), 30)
    for number in range(4):
        Image.fromarray(mask).save(tmp_path / f"masks/{number}.png")
    assert annotated(tmp_path / "a.npz", tmp_path / "out") is None
    assert annotated(tmp_path / "masks", tmp_path / "out") is None
    assert annotated(colour_video(tmp_path / "a.mp4", scene()), tmp_path / "out", walks=()) is None
    assert not (tmp_path / "out").exists()


def test_a_clip_that_has_been_damaged_meanwhile(tmp_path):
    (tmp_path / "a.mp4").write_text("no longer a video")
    with pytest.raises(GaitpipeError, match=r"a\.mp4 is not a video"):
        annotated(tmp_path / "a.mp4", tmp_path / "out")
    assert not list((tmp_path / "out").glob("*.mp4"))


def test_a_stranger_is_told_from_someone_called_unknown():
    results = [MATCH, STRANGER, replace(MATCH, subject="unknown")]
    assert list(map(label_text, results)) == ["José", "unknown", '"unknown"']


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("José Ж", "José Ж"),
        ("a步", "a[U+6B65]"),
        ("a\u202eb\n", "a[U+202E]b[U+000A]"),
        ("<b>", "<b>"),
    ],
)
def test_what_no_font_can_show_is_spelt_out(monkeypatch, name, shown):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)
    assert labels.legible.__wrapped__(name).text == shown


def test_a_system_font_serves_where_the_usual_one_cannot(monkeypatch, tmp_path):
    from matplotlib import get_data_path

    (tmp_path / "broken.ttf").write_text("not a font")
    fonts = [str(tmp_path / "broken.ttf"), f"{get_data_path()}/fonts/ttf/STIXGeneral.ttf"]
    monkeypatch.setattr(labels, "_font_files", lambda: iter(fonts))
    assert labels.legible.__wrapped__("aの") == ("aの", fonts[1])


def test_a_long_name_is_wrapped_rather_than_cut():
    one, other = (
        labels.draw_label("x" * 60 + end, size=12, colour=NAMED, widest=100) for end in "12"
    )
    assert one.shape[1] <= 100
    assert not np.array_equal(one, other)
