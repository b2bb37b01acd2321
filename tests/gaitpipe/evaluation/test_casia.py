from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest

import gaitpipe
from gaitpipe.batch import Runner
from gaitpipe.evaluation import Plan
from gaitpipe.evaluation.protocol import Content
from gaitpipe.evaluation.sources import Sources
from gaitpipe.simulator import Camera, Outfit, Person, Walker
from gaitpipe.simulator.drawing import fill
from gaitpipe.stages.walk import Walk
from gaitpipe.walkfile import save_walk
from tests.gaitpipe.fakes import write_clips

pytestmark = pytest.mark.usefixtures("quick")

VIEWS = [f"{degrees:03d}" for degrees in range(0, 181, 18)]
OUTFITS = {"nm": Outfit(), "bg": Outfit(bag="backpack"), "cl": Outfit(hem=0.25, top_slack=0.025)}
CAMERA = Camera((160, 120), coverage=2.8)


def simulated(subject, take, view, times):
    """Return a walk's true masks and phases, seen from a CASIA-B view. 000 is from the front."""
    today = np.random.default_rng([subject, *take.encode()])
    person = Person.random(np.random.default_rng(subject)).on_another_walk(today)
    angle = np.radians(int(view))
    x, z = -1.3 * np.sin(angle), 1.3 * np.cos(angle)
    walker = Walker(person, [(-x, -z), (x, z)], outfit=OUTFITS[take[:2]])
    masks = [fill(CAMERA.project(pieces), CAMERA.size) for pieces in walker.pieces(times)]
    return masks, walker.phase(times)


def simulated_walk(subject, take, view):
    times = np.arange(6) / 5
    masks, phase = simulated(subject, take, view, times)
    boxes = [cv2.boundingRect(mask) for mask in masks]
    masks = tuple(
        mask[y : y + h, x : x + w] for mask, (x, y, w, h) in zip(masks, boxes, strict=True)
    )
    fields = {"heading": "sideways", "mirrored": True, "quality": 1.0}
    return Walk(times=times, boxes=np.array(boxes, float), masks=masks, phase=phase, **fields)


def test_cross_view_on_a_simulated_tree(cli):
    for subject, take, view in product((75, 124), ("nm-01", "nm-05", "bg-01", "cl-01"), VIEWS):
        walk = replace(simulated_walk(subject, take, view), digest=f"{subject}{take}{view}")
        save_walk(walk, Path(f"b/{subject:03d}/{take}/{view}/walk-1.npz"))
    write_clips(Path("b"), {"074/nm-01/090/unread.mp4": "", "075/nm-06/036/broken.mp4": ""})

    evaluation = gaitpipe.evaluate(
        "b", protocol="casia-b-cross-view", methods="gei+nn", report="report.html"
    )
    normal, bag, coat = evaluation.methods[0].conditions
    assert evaluation.people == ["075", "124"]
    counts = [(each.rank1.total, each.no_walk) for each in (normal, bag, coat)]
    assert counts == [(230, 10), (220, 0), (220, 0)]

    table = np.array(normal.views.rank1)
    assert normal.views.views == VIEWS
    assert np.diag(table) == pytest.approx([2 / 3 if view == "036" else 1 for view in VIEWS])
    assert table[:, VIEWS.index("036")].max() == pytest.approx(2 / 3)
    assert normal.views.mean == pytest.approx(table[~np.eye(11, dtype=bool)].mean())
    assert normal.views.mean < np.diag(table).mean()
    assert bag.views.mean == pytest.approx(bag.rank1.share)

    assert Path("report.html").read_text(encoding="utf-8").count("--share:") == 3 * 11 * 11
    for person, take in product(("075", "124"), ("bg-01", "cl-01")):
        Path("b", person, take).rename(Path("b", person, f".{take}"))
    out = cli("evaluate", "b", "--protocol", "casia-b-cross-view", "--method", "gei+nn").out
    assert f"rank-1 is {normal.views.mean:.1%} without the diagonal" in out
    assert [line.split()[0] for line in out.splitlines()[-11:]] == VIEWS


def test_side_view_on_simulated_mask_folders():
    for subject, take in product((1, 2), ("nm-01", "nm-04")):
        folder = Path(f"b/{subject:03d}/{take}/090")
        folder.mkdir(parents=True)
        masks, _ = simulated(subject, take, "090", np.arange(24) / 12)
        for number, mask in enumerate(masks):
            cv2.imwrite(str(folder / f"{subject:03d}-{take}-090-{number:03d}.png"), mask)
    pipeline = gaitpipe.Pipeline(fps=12)
    evaluation = gaitpipe.evaluate(
        "b", protocol="casia-b-side", methods="gei+nn", pipeline=pipeline
    )
    rank1 = evaluation.methods[0].conditions[0].rank1
    assert (rank1.hits, rank1.total) == (2, 2)


B_TAKES = [*(f"nm-0{number}" for number in range(1, 7)), "bg-01", "bg-02", "cl-01", "cl-02"]


@pytest.mark.parametrize(
    ("protocol", "clips", "expected"),
    [
        (
            "casia-a",
            [f"p/{view}_{number}" for view in ("00", "90") for number in "1234"],
            [("00_1 00_2", {"side": "00_3 00_4"}), ("90_1 90_2", {"frontal": "90_3 90_4"})],
        ),
        (
            "casia-a-cross-view",
            [f"p/{view}_{number}" for view in ("00", "45") for number in "14"],
            [("00_1 00_4", {"all": "45_1 45_4"}), ("45_1 45_4", {"all": "00_1 00_4"})],
        ),
        (
            "casia-b-side",
            [f"001-{take}-{view}" for take in B_TAKES for view in ("072", "090")],
            [("nm-01 nm-02 nm-03", {"normal": "nm-04 nm-05 nm-06"})],
        ),
        (
            "casia-b-cross-view",
            [f"{subject}-{take}-090" for take in B_TAKES for subject in ("074", "075")],
            [
                (
                    "nm-01 nm-02 nm-03 nm-04",
                    {"normal": "nm-05 nm-06", "bag": "bg-01 bg-02", "coat": "cl-01 cl-02"},
                )
            ],
        ),
        (
            "casia-c",
            [f"001/{take}" for take in ("fn00", "fn01", "fn02", "fn03", "fs00", "fq01", "fb00")],
            [
                (
                    "fn00 fn01",
                    {"normal": "fn02 fn03", "slow": "fs00", "quick": "fq01", "bag": "fb00"},
                )
            ],
        ),
    ],
)
def test_which_clips_each_protocol_takes(protocol, clips, expected):
    def takes(named):
        return " ".join(
            each.clip.path.stem.removeprefix(f"{each.name}-").removesuffix("-090") for each in named
        )

    def by_condition(probes):
        return {
            each.condition: takes(p for p in probes if p.condition == each.condition)
            for each in probes
        }

    tree = write_clips(Path("tree"), {f"{clip}.avi": "" for clip in clips})
    found = Plan(folder=tree, protocol=protocol).applied(Sources(Runner()))
    splits = found.splits({clip: Content(str(clip.path)) for clip in found.named})
    assert [(takes(split.gallery), by_condition(split.probes)) for split in splits] == expected
