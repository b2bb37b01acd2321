import csv
import os

import pytest

from gaitpipe.errors import GaitpipeError
from gaitpipe.output.destinations import check_output_file
from gaitpipe.output.files import LEDGER, remove_ours, safe_name, write_text, writing
from gaitpipe.output.tables import csv_line
from tests.gaitpipe.platforms import posix_only


@posix_only
def test_new_files_and_folders_are_for_their_owner_only(tmp_path):
    tmp_path.chmod(0o755)
    write_text(tmp_path / "a/b/report.html", "x")
    assert {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.rglob("*")} == {
        (True, 0o700),
        (False, 0o600),
    }
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_our_own_file_is_replaced_until_someone_edits_it(tmp_path):
    path = tmp_path / "report.html"
    write_text(path, "first")
    write_text(path, "second")
    assert path.read_text() == "second"
    path.write_text("edited")
    with pytest.raises(GaitpipeError, match=r"report\.html already exists"):
        write_text(path, "third")
    assert path.read_text() == "edited"


@posix_only
def test_a_link_is_never_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    with pytest.raises(GaitpipeError, match="already exists"):
        write_text(tmp_path / "link", "x")
    assert not (tmp_path / "target").exists()


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    def fill_the_disk():
        with writing(tmp_path / "a.txt") as draft:
            draft.write_text("half")
            raise OSError(28, "No space left on device")

    write_text(tmp_path / "a.txt", "whole")
    with pytest.raises(GaitpipeError, match="No space left"):
        fill_the_disk()
    assert (tmp_path / "a.txt").read_text() == "whole"
    assert {path.name for path in tmp_path.iterdir()} == {"a.txt", LEDGER}


def test_a_file_in_place_of_a_folder_is_explained(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(GaitpipeError, match="out can't be written"):
        write_text(tmp_path / "out/a.txt", "x")


def test_only_our_own_files_are_removed(tmp_path):
    for name in ("1.png", "2.png", "keep.txt"):
        write_text(tmp_path / name, "ours")
    (tmp_path / "copy.png").write_text("ours")
    remove_ours(tmp_path, "*.png")
    assert {path.name for path in tmp_path.iterdir()} == {"copy.png", "keep.txt", LEDGER}


def test_safe_names_are_distinct_visible_and_stay_in_their_folder(tmp_path):
    escaping = ["../x", "..\\x", "..", ""]
    not_for_windows = ["<b>", "a:b", "a?b", "NUL", "con.txt", "x."]
    unprintable = ["\x1b[0m", "\udcff"]
    too_long = ["步" * 200, "步" * 201]
    texts = escaping + not_for_windows + unprintable + too_long
    for text in texts:
        write_text(tmp_path / safe_name(text), text)
    assert len([path for path in tmp_path.iterdir() if not path.name.startswith(".")]) == len(texts)
    assert safe_name("NUL").startswith("_")
    assert safe_name("Jose\u0301 张伟") == "Jos\u00e9 张伟"


def test_drafts_of_killed_runs_go_but_those_of_running_ones_stay(tmp_path):
    abandoned = tmp_path / ".gaitpipe-draft-1.html"
    abandoned.write_text("names")
    os.utime(abandoned, (0, 0))
    with writing(tmp_path / "other.html") as draft:
        check_output_file(tmp_path / "report.html")
        assert (draft.exists(), abandoned.exists()) == (True, False)


def test_names_stay_text_in_csv():
    line = csv_line(["=1+1", " @x", 'a,"b"\nc', -1.5, None, [{"subject": "步"}]])
    (cells,) = csv.reader([line])
    assert cells == ["'=1+1", "' @x", 'a,"b"\nc', "-1.5", "", '[{"subject": "步"}]']
