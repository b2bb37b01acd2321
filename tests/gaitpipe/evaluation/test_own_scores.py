"""Each method's open-set figures come from its own scores."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gaitpipe
from gaitpipe.evaluation import metrics
from gaitpipe.stages.templates.embedding import PartEmbedding
from gaitpipe.walkfile import load_walk, save_walk

BOTH = ("--gallery", "people", "--probes", "probes")


@pytest.fixture(autouse=True)
def _own_walks(quick, walks):
    shutil.copytree(walks, ".", dirs_exist_ok=True)


def perfect(walk):
    """It knows the walker from the video's path, and that two probes have changed places."""
    _, _, after_prefix = walk.source.rpartition("walker-")
    person = "stranger" if "stranger" in walk.source else after_prefix[0]
    if "probes" in walk.source:
        person = {"a": "b", "b": "a"}.get(person, person)
    return np.array([float(person == each) for each in "abcde"])


def test_a_perfect_method_names_everyone_whatever_the_network_thinks():
    Path("probes/walker-a").rename("probes/a")
    Path("probes/walker-b").rename("probes/walker-a")
    Path("probes/a").rename("probes/walker-b")
    evaluation = gaitpipe.evaluate(
        gallery="people", probes="probes", methods=["auto", (perfect, "nn")]
    )
    network, ours = evaluation.records()
    assert (network["named"]["hits"], network["hindsight"]) == (3, False)
    assert (ours["named"]["share"], ours["strangers_named"]["hits"]) == (1, 0)
    assert ours["hindsight"] is True

    checked = gaitpipe.identify("probes", "people", method=perfect)
    alone = gaitpipe.identify("probes", "people", method=perfect, threshold=ours["threshold"])
    assert [each.code for each in checked[1:]] == ["unconfirmed"] * 2 + [None] * 3
    assert [each.subject for each in alone] == [None, *(f"walker-{each}" for each in "abcde")]


@pytest.mark.parametrize("method", ["auto", "gei+nn", "gei+kpca"])
def test_the_printed_threshold_gives_the_same_names_in_identify(cli, method):
    # This stranger is an enrolled person's double, so the threshold must refuse some true walks.
    shutil.rmtree("probes/stranger-a")
    Path("probes/walker-c").rename("probes/stranger-c")
    (record,) = cli("evaluate", *BOTH, "--method", method, "--json").records
    threshold = repr(record["threshold"]).removesuffix(".0")
    assert f" {threshold} " in cli("evaluate", *BOTH, "--method", method).out
    options = ("--gallery", "people", "--method", method, "--threshold", threshold, "--json")
    stranger, *known = cli("identify", "probes", *options).records
    assert stranger["code"] == "below_threshold"
    assert sum(each["subject"] is None for each in known) == round(4 * record["miss_rate"])


def test_a_threshold_is_short_and_keeps_clear_of_both_sides():
    assert metrics.round_threshold(-1.4142, np.array([-1.4142, -3, 0.0])) == -0.7
    assert metrics.round_threshold(2.00011, np.array([2.00019, 9])) == 2.00015
    assert metrics.round_threshold(5.0, np.array([5.0, -np.inf])) > 5
    neighbour = float(np.nextafter(1.0, 2.0))
    assert metrics.round_threshold(1.0, np.array([neighbour])) == neighbour


def test_a_method_that_fails_under_one_condition_keeps_the_others(cli):
    for person in Path("people").glob("walker-*"):
        shutil.copytree(Path("probes", person.name), person / "3")
    Path("mine.toml").write_text(
        '[[splits]]\ngallery = "1"\nprobes = { few = "2" }\n'
        '[[splits]]\ngallery = "[12]"\nprobes = { many = "3" }\n'
    )
    methods = ("--method", "gei+lda", "--method", "gei+nn")
    arguments = ("evaluate", "people", "--protocol", "mine.toml", *methods)
    run = cli(*arguments, "--json")
    outcomes = {(each["method"], each["condition"]): each["code"] for each in run.records}
    assert outcomes == {
        ("gei+lda", "many"): None,
        ("gei+lda", "few"): "gallery_too_small",
        ("gei+nn", "few"): None,
        ("gei+nn", "many"): None,
    }
    assert "gei+lda under few is left out" in run.err
    table = cli(*arguments, "--report", "page.html", "--figures", "paper").out
    assert ["gei+lda", "-", "100.0%", "-"] in [line.split() for line in table.splitlines()]
    assert "gei+lda under few" in Path("page.html").read_text(encoding="utf-8")
    assert "gei+lda & -- & " in Path("paper/table.tex").read_text(encoding="utf-8")
    assert len(cli(*arguments, "--csv").out.splitlines()) == 5


def test_each_walk_is_embedded_once(monkeypatch):
    embedded = []
    embed = PartEmbedding.__call__

    def embed_and_note(template, walk):
        embedded.append(walk)
        return embed(template, walk)

    monkeypatch.setattr(PartEmbedding, "__call__", embed_and_note)
    (result,) = gaitpipe.evaluate(gallery="people", probes="probes").methods
    assert len(embedded) == 16
    assert result.search_seconds > 0


def test_plain_masks_against_refined_ones_get_a_warning(cli):
    file = Path("probes/walker-a/walk-1.npz")
    save_walk(replace(load_walk(file), refined=False), file.with_name("plain.npz"))
    file.unlink()
    assert "--published" in cli("evaluate", *BOTH, "--method", "gei+nn").err
