from pathlib import Path

import pytest

from gaitpipe.enrolment.labels import label_clips
from gaitpipe.errors import GaitpipeError
from gaitpipe.inputs import find_clips
from tests.gaitpipe.fakes import write_clips


@pytest.fixture
def clips(tmp_path):
    return find_clips([write_clips(tmp_path, {"Jose\u0301/day-1/p07.mp4": "1", "p12.mp4": "1"})])


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["José", None]),
        ({"name": " Jose\u0301 "}, ["José", "José"]),
        ({"name_from": r"p\d+"}, ["p07", "p12"]),
        ({"name_from": r"p(\d+)"}, ["07", "12"]),
        ({"name_from": r"(day)-1/(?P<name>\w+)"}, ["p07", None]),
        ({"name_from": r"(day)|p12"}, ["day", None]),
    ],
)
def test_where_names_come_from(clips, options, names):
    labelled = label_clips(clips, **options)
    assert [each.name for each in labelled] == names
    assert all(bool(each.reason) != bool(each.name) for each in labelled)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "a", "name_from": "b"}, "not both"),
        ({"name": " "}, "can't be empty"),
        ({"name_from": "("}, "not a regular expression"),
        ({"name_from": "absent"}, "finds no name"),
    ],
)
def test_bad_options_are_refused(clips, options, message):
    with pytest.raises(GaitpipeError, match=message):
        label_clips(clips, **options)


def test_a_mistyped_folder_is_called_missing_and_not_nameless():
    with pytest.raises(GaitpipeError, match="does not exist"):
        label_clips(find_clips([Path("no-such-people")]))
