import shutil
from pathlib import Path

import pytest
from PIL import Image

from gaitpipe import inputs
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import Clip, content_digest, expand_wildcards, find_clips
from gaitpipe.pipeline import Pipeline
from gaitpipe.stages.decode import UnreadableError
from tests.gaitpipe.platforms import posix_only


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(Path(name).name.encode())
    return root


def frames(folder, count=12):
    return [f"{folder}/{number}.png" for number in range(count)]


def found(*inputs, **options):
    return [clip.relative.as_posix() for clip in find_clips(inputs, **options)]


def test_clips_of_every_kind_are_found_in_natural_order(tmp_path):
    tree(tmp_path, "张伟/10.MP4", "张伟/2.mov", "Bo b/deep/er/w.npz", "loose.mts", *frames("al"))
    assert [(clip.relative.as_posix(), clip.first_folder) for clip in find_clips([tmp_path])] == [
        ("al", "al"),
        ("Bo b/deep/er/w.npz", "Bo b"),
        ("loose.mts", None),
        ("张伟/2.mov", "张伟"),
        ("张伟/10.MP4", "张伟"),
    ]


def test_junk_and_stray_pictures_are_ignored(tmp_path):
    junk = [".DS_Store", "._a.mp4", "Thumbs.db", "notes.txt", "__MACOSX/a.mp4", ".trash/a.mp4"]
    tree(tmp_path, "a.mp4", *junk, "poster.jpg", "shot1.png", "shot2.png", "art/cover.png")
    assert found(tmp_path) == ["a.mp4"]


def test_a_preview_for_each_clip_does_not_make_a_clip(tmp_path):
    for number in range(15):
        tree(tmp_path, f"{number}.mp4", f"{number}.jpg", f"{number}-gei.png")
    assert found(tmp_path) == [f"{number}.mp4" for number in range(15)]


def test_frames_do_not_hide_the_clips_beside_them(tmp_path):
    tree(tmp_path, *frames("a"), "a/b.mp4", *frames("a/masks"))
    assert found(tmp_path) == ["a", "a/b.mp4", "a/masks"]


@pytest.mark.parametrize("frame", ["{:05d}-capture.jpg", "07-202603140802{:02d}-03.jpg"])
def test_a_recorders_frames_beside_their_video_are_not_a_second_clip(tmp_path, frame):
    tree(tmp_path, "7/7-video.mp4")
    for event in ("7", "8"):
        tree(tmp_path / event, *(frame.format(number) for number in range(20)))
    assert found(tmp_path) == ["7/7-video.mp4", "8"]


def test_folders_past_the_limit_of_depth_are_refused(tmp_path, monkeypatch):
    # Folders as deep as the real limit would make a path that is too long for Windows.
    monkeypatch.setattr(inputs, "DEEPEST", 3)
    assert len(found(tree(tmp_path, "1/2/3/a.mp4"))) == 1
    with pytest.raises(GaitpipeError, match="more than 3 deep"):
        found(tree(tmp_path, "1/2/3/4/a.mp4"))


@posix_only
def test_the_limit_of_depth_is_100_folders(tmp_path):
    assert len(found(tree(tmp_path, "d/" * 100 + "a.mp4"))) == 1
    with pytest.raises(GaitpipeError, match="more than 100 deep"):
        found(tree(tmp_path, "d/" * 101 + "a.mp4"))


def test_wildcards_are_expanded_for_windows(tmp_path):
    tree(tmp_path, "[a]/2.mp4", "[a]/10.mp4")
    paths = expand_wildcards([tmp_path / "[a]/*.mp4", tmp_path / "*.avi", tmp_path / "$HOME"])
    assert [path.name for path in paths] == ["2.mp4", "10.mp4", "*.avi", "$HOME"]


def test_an_exported_folder_is_one_clip(tmp_path):
    tree(tmp_path, *frames("w1", 3), "w1/walk.npz", "w2/walk.npz")
    tree(tmp_path, *frames("steps"), "steps/.gaitpipe-ignore")
    assert found(tmp_path) == ["w1", "w2/walk.npz"]
    assert found(tmp_path / "steps") == ["steps"]


def test_the_output_folder_is_skipped_however_it_is_spelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tree(tmp_path, "a.mp4", "out/a/walk-1.npz"))
    assert found(tmp_path, exclude=[Path("out/a/..")]) == ["a.mp4"]


def test_named_inputs_keep_their_order_and_are_never_dropped(tmp_path):
    tree(tmp_path, "recording.dat", "empty/notes.txt")
    inputs = [tmp_path / name for name in ("recording.dat", "missing.mp4", "empty")]
    assert find_clips([*inputs, inputs[0]]) == [
        Clip(path, Path(path.name), picked=True) for path in inputs
    ]


@posix_only
def test_links_are_followed_but_not_in_circles(tmp_path):
    tree(tmp_path, "in/bo/a.mp4", "elsewhere/b.mp4", "unrelated/c.mp4")
    links = {
        "in/al": "in/bo",
        "in/bo/up": ".",
        "in/cy": "elsewhere",
        "elsewhere/again": "elsewhere",
        "in/self": "in/self",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert found(tmp_path / "in") == ["bo/a.mp4", "cy/b.mp4"]


def test_a_folders_digest_follows_its_frames_and_not_their_names(tmp_path):
    original = tree(tmp_path, *frames("a")) / "a"
    copy = tree(tmp_path, "b/notes.txt", "b/poster.png") / "b"
    for number in range(12):
        shutil.copy(original / f"{number}.png", copy / f"frame{number + 100}.png")
    assert content_digest(copy) == content_digest(original)
    (copy / "frame111.png").rename(copy / "frame115.png")
    with_gap = content_digest(copy)
    (copy / "frame105.png").write_bytes(b"other")
    assert len({content_digest(original), with_gap, content_digest(copy)}) == 3


def test_a_files_digest_is_its_sha256(tmp_path):
    (tmp_path / "file").write_bytes(b"abc")
    assert content_digest(tmp_path / "file").startswith("ba7816bf8f01cfea414140de5dae2223")
    with pytest.raises(UnreadableError, match="does not exist"):
        content_digest(tmp_path / "missing")


def test_animated_gifs_and_tiff_stacks_are_clips_but_single_pictures_are_frames(tmp_path):
    pictures = [Image.new("L", (8, 8), shade) for shade in (0, 90, 200)]
    (tmp_path / "frames").mkdir()
    for name in ("1.gif", "2.gif", "stack.tif"):
        pictures[0].save(tmp_path / name, save_all=True, append_images=pictures[1:])
    for name in ("poster.gif", "frames/1.gif", "frames/2.gif"):
        pictures[0].save(tmp_path / name)
    assert found(tmp_path) == ["1.gif", "2.gif", "frames", "stack.tif"]


@pytest.mark.parametrize(
    ("name", "code", "word"),
    [
        ("a.zip", "archive", "unpack"),
        ("a.tar.gz", "archive", "unpack"),
        ("001/nm/090.pkl", "pickle", "PNG"),
    ],
)
def test_archives_and_pickles_get_their_true_reason(tmp_path, name, code, word):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(b"never opened")
    for clip in find_clips([tmp_path / name, tmp_path]):
        outcome = Pipeline().run(clip.path)
        assert (outcome.unreadable, outcome.code) == (True, code)
        assert word in outcome.reason


@pytest.mark.parametrize("name", ["", "door="])
def test_a_url_is_called_one_and_loses_its_password(name):
    address = Path(f"{name}rtsp://admin:hunter2@127.0.0.1/live")
    with pytest.raises(GaitpipeError, match="URL") as refusal:
        Pipeline(background=address)
    assert "hunter2" not in str(refusal.value)
    (clip,) = find_clips([address])
    outcome = Pipeline().run(clip.path)
    assert outcome.code == "address"
    assert "hunter2" not in repr((clip, outcome))
