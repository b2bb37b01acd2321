import json
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import gaitpipe
from gaitpipe.cli.evaluate import _PROTOCOL_HELP
from gaitpipe.evaluation import PROTOCOLS
from gaitpipe.models.linear import LDA
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import made_up_walk, write_clips
from tests.gaitpipe.test_arrays import masks_of

pytestmark = pytest.mark.usefixtures("quick")


def table(clips, people):
    """Features in which two numbers tell who it is, and two larger ones are noise."""
    rng = np.random.default_rng(0)
    centres = {name: rng.normal(size=2) for name in sorted(set(people))}
    X = [[*centres[name] + rng.normal(0, 0.01, 2), *rng.normal(0, 9, 2)] for name in people]
    return {"X": np.array(X), "clip": clips}


def numbered(people=12, each=4):
    names = [f"{number:02}" for number in range(1, people + 1) for _ in range(each)]
    return table([f"{name}/t{row % each}" for row, name in enumerate(names)], names)


def test_the_help_lists_every_protocol():
    assert all(name in _PROTOCOL_HELP for name in PROTOCOLS)


def test_a_file_gives_training_people_galleries_and_named_conditions():
    Path("mine.toml").write_text(
        '\ufefftraining = "1..6"\ngallery = "t0"\n'
        '[probes]\n"Next day" = ["t1", "t2"]\nCoat = "@coats.txt"\n',
        "utf-8",
    )
    Path("coats.txt").write_bytes(b"07/t3\r\n08/t3\r\n")
    data = numbered()
    piped = make_pipeline(LinearDiscriminantAnalysis(), KNeighborsClassifier(1))
    evaluation = gaitpipe.evaluate(data, protocol=Path("mine.toml"), methods=["nn", "lda", piped])
    plain, learnt, own = evaluation.methods
    assert evaluation.protocol == "mine"
    assert evaluation.people == ["07", "08", "09", "10", "11", "12"]
    probes = [(each.condition, each.rank1.total) for each in plain.conditions]
    assert probes == [("Next day", 12), ("Coat", 2)]
    assert [each.trained for each in evaluation.methods] == [False, True, True]
    assert own.conditions[0].rank1.hits == 12 > 2 * plain.conditions[0].rank1.hits
    X = data["X"]
    space = LDA().fit(X[:24], np.arange(24) // 4).transform(X[24:])
    assert learnt.searches[0].scores == pytest.approx(-cdist(space[1:2], space[::4])[0])


def test_training_clips_are_read_only_for_a_method_that_learns(cli):
    for seed in range(8):
        save_walk(made_up_walk(seed), Path(f"people/p{seed // 2}/{seed % 2}.npz"))
    Path("people/p0/broken.mp4").write_text("broken")
    arguments = ("evaluate", "people", "--training", "p[01]", "--method")
    assert cli(*arguments, "gei+nn").status == 0
    run = cli(*arguments, "gei+lda")
    assert (run.status, "gei+lda learnt from 2 other people" in run.out) == (1, True)
    save_walk(made_up_walk(7), Path("people/p0/leak.npz"))
    assert "among the training clips" in cli(*arguments, "gei+lda").err


@pytest.mark.parametrize("layout", ["Silhouette_{2}-{1}/{0}", "{0}/{1}/{2}"])
def test_ou_mvlp(layout):
    people = ["00001", "00002", "00003", "00004", "10307"]
    rows = list(product(people, ["00", "01"], ["000", "270"]))
    rows.remove(("00004", "01", "270"))
    data = table([layout.format(*row) for row in rows], [person for person, _, _ in rows])
    data["X"] = data["X"][:, :2]
    evaluation = gaitpipe.evaluate(data, protocol="ou-mvlp", methods=["nn", "pca"])
    assert (evaluation.people, evaluation.training_people) == (["00002", "00004", "10307"], 2)
    (figures,) = evaluation.methods[0].conditions
    assert figures.views.rank1 == [[1, 1], [2 / 3, 2 / 3]]
    assert figures.map == figures.rank1.share == 5 / 6


def test_views_that_are_taken_for_people_get_a_warning(cli):
    for seed, (view, person) in enumerate(product(["000-00", "000-01"], ["00001", "00002"])):
        save_walk(made_up_walk(seed), Path(f"ou/Silhouette_{view}/{person}/walk-1.npz"))
    assert "Use the protocol ou-mvlp" in cli("evaluate", "ou", "--method", "gei+nn").err
    assert not cli("evaluate", "ou", "--method", "gei+nn", "--name-from", r"\d{5}").err


def test_gait3d(cli):
    people = {"0001": [0, 1], "0002": [0.0, 0.3, 9.0], "0003": [2.9, 1.0, 2.0]}
    clips = [
        f"{name}/camid3_videoid2/seq{n}" for name, own in people.items() for n in range(len(own))
    ]
    np.savez("theirs.npz", X=np.concatenate(list(people.values()))[:, None], clip=clips)
    assert "Gait3D.json is missing" in cli("evaluate", "theirs.npz", "--protocol", "gait3d").err
    probes = ["0002-camid3_videoid2-seq0", "0003-camid3_videoid2-seq0"]
    lists = {"TRAIN_SET": ["0001"], "TEST_SET": ["0002", "0003"], "PROBE_SET": probes}
    Path("Gait3D.json").write_text(json.dumps(lists))
    (record,) = cli("evaluate", "theirs.npz", "--protocol", "gait3d", "--json").records
    assert (record["people"], record["rank1"]["hits"], record["rank1"]["total"]) == (2, 2, 2)
    assert record["map"] == pytest.approx(((1 / 1 + 2 / 4) / 2 + 1) / 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('galery = "1"\nprobes = "2"', "galery: there is no such key"),
        ('gallery = "1"', "the key probes must stand"),
        ("[probes]\nbag = 2", "probes.bag: Input should be a valid list"),
        ('probes = "2"\nlayout = "("', "layout.0: Input should be a valid regular"),
        ('probes = "2"\nlayout = "(.*)"', "needs the group (?P<person>"),
        ('probes = "2"\npeople = "walker-z"', "Nobody in"),
        ('probes = "7"', "matches '7'"),
        ('probes = "2"\ngallery = 1 2', "line 2"),
        ('probes = "@mine.json:KEY"', "under the key KEY"),
    ],
)
@pytest.mark.usefixtures("nothing_is_read")
def test_a_bad_protocol_file_is_named_by_key_or_line(cli, walks, text, message):
    Path("mine.toml").write_text(text)
    Path("mine.json").write_text("{}")
    run = cli("evaluate", walks / "people", "--protocol", "mine.toml")
    assert run.status == 2
    assert message in run.err


def test_pickles_are_refused_for_what_they_are(cli):
    write_clips(Path("data"), {"001/nm-01/090/090.pkl": "", "002/nm-01/090/090.pkl": ""})
    for protocol in ("cross-validation", "casia-b-side"):
        assert "090.pkl is a pickle" in cli("evaluate", "data", "--protocol", protocol).err


def test_short_sequences_are_scored_on_request():
    people = {
        name: [masks_of(subject, 0), masks_of(subject, 1, frames=9)]
        for subject, name in enumerate("ab")
    }
    people["a"].append(people["a"][1][:1])
    arguments = {"gallery": "clip-1", "probes": "clip-[23]", "methods": "gei+nn"}
    with pytest.raises(gaitpipe.GaitpipeError, match="One side has no walk"):
        gaitpipe.evaluate(people, **arguments)
    evaluation = gaitpipe.evaluate(people, short=True, **arguments)
    assert (evaluation.methods[0].conditions[0].no_walk, evaluation.unchecked) == (0, 3)
    assert evaluation.methods[0].conditions[0].rank1.hits >= 2


def test_a_walk_stored_raw_and_aligned_is_never_tested_against_itself():
    def aligned(mask):
        left, top, width, height = cv2.boundingRect(mask)
        padded = np.pad(mask, ((0, 0), (height, height)))
        start = height + left + width // 2 - height // 2
        square = padded[top : top + height, start : start + height]
        return cv2.resize(square, (64, 64), interpolation=cv2.INTER_AREA)[:, ::-1]

    raw = [masks_of(subject).astype(np.uint8) * 255 for subject in range(4)]
    twice = [[masks, np.stack([aligned(mask) for mask in masks[3:]])] for masks in raw]
    # Each name has two different people's walks, so an honest test can't find them all.
    scrambled = {"a": twice[0] + twice[1], "b": twice[2] + twice[3]}
    with pytest.warns(UserWarning, match="clip-2 holds the same walk as a.clip-1, and 3 more"):
        evaluation = gaitpipe.evaluate(scrambled, methods="gei+nn")
    assert evaluation.methods[0].conditions[0].rank1.share < 1
    with pytest.raises(gaitpipe.GaitpipeError, match="or a copy of its walk"):
        gaitpipe.evaluate(scrambled, gallery="clip-1", probes="clip-2", methods="gei+nn")
