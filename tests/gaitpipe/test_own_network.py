import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import gaitpipe
from gaitpipe.identification.evidence import evidence_of
from gaitpipe.stages.templates.embedding import weights_in_use
from tests.filming import rendered_walk
from tests.gaitpipe.networks import network

pytestmark = pytest.mark.usefixtures("quick")


def digest(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()[:12]


def scores(run):
    assert run.status == 0, run.err
    return [candidate["score"] for candidate in run.records[0]["candidates"]]


def test_a_gallery_never_compares_one_networks_embeddings_with_anothers(cli, walks, enrolled):
    shutil.copy(enrolled, "people.db")
    identify = ("identify", walks / "probes/walker-a", "--json", "--gallery")
    answers = [scores(cli(*identify, "people.db"))]
    for operations in (["Sigmoid"], ["Neg", "Sigmoid"]):
        option = ("--network", network(operations=operations))
        fresh = scores(cli(*identify, shutil.copy(enrolled, f"{len(answers)}.db"), *option))
        assert scores(cli(*identify, "people.db", *option)) == pytest.approx(fresh, abs=1e-3)
        assert all(fresh != pytest.approx(earlier, abs=1e-3) for earlier in answers)
        answers.append(fresh)
    assert scores(cli(*identify, "people.db")) == answers[0]


def test_a_walk_is_embedded_anew_for_each_network_in_every_thread():
    walk = rendered_walk(0)
    usual = evidence_of(walk).embedding
    with gaitpipe.use_network(network()), ThreadPoolExecutor() as threads:
        assert threads.submit(evidence_of, walk).result().embedding.shape == (15, 64 * 48)
    assert np.array_equal(evidence_of(walk).embedding, usual)


def test_an_identifier_keeps_its_network_even_if_the_file_and_the_gallery_change():
    probe = rendered_walk(0, 1)
    with gaitpipe.Gallery.in_memory() as gallery:
        gallery.add_all("a", [rendered_walk(0)])
        with gaitpipe.use_network(network()):
            identifier = gaitpipe.Identifier(gallery)
            Path("mine.onnx").unlink()
        gallery.add_all("b", [rendered_walk(1)])
        result = identifier.identify(probe)
        assert result.candidates != gaitpipe.Identifier(gallery).identify(probe).candidates
        with gaitpipe.use_network(network()):
            assert result.candidates == gaitpipe.Identifier(gallery).identify(probe).candidates


def test_results_carry_the_networks_hash(cli, walks):
    run = cli("evaluate", walks / "people", "--network", network(), "--json")
    assert f"embedding:{digest('mine.onnx')}" in run.records[0]["weights"]
    with gaitpipe.use_network("mine.onnx"):
        features = gaitpipe.features(walks / "people/walker-a", "embedding", jobs=2)
    assert features.X.shape[1] == 14 * (64 * 48 - 1)
    assert digest("mine.onnx") in str(features.arrays["weights"])


@pytest.mark.parametrize(
    "command",
    [
        "enroll clips --gallery g.db",
        "identify clips --gallery g.db",
        "verify clips --gallery g.db --name a",
        "group clips --out groups",
        "gallery check --gallery g.db",
        "evaluate clips",
        "features clips --out f.npz",
        "watch clips --gallery g.db",
        "serve --gallery g.db --no-browser",
        "train clips --out new.onnx",
    ],
)
def test_every_command_that_matches_loads_the_network_first(cli, command):
    run = cli(*command.split(), "--network", "missing.onnx")
    assert (run.status, "The network missing.onnx can't be read" in run.err) == (2, True)
    assert not any(Path().iterdir())


@pytest.mark.parametrize("command", ["watch", "serve"])
def test_a_config_file_names_a_network_beside_itself(cli, command):
    Path("settings").mkdir()
    Path("settings/door.toml").write_text('gallery = "g.db"\nnetwork = "missing.onnx"')
    run = cli(command, "--config", "settings/door.toml")
    assert str(Path("settings/missing.onnx").absolute()) in run.err


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("some text", "is not ONNX"),
        ("", "is not ONNX"),
        ({"takes": (1, 64, 64), "gives": (64, 64)}, "can't run it on that input"),
        ({"gives": (46080,)}, "gave the shape (1, 46080)"),
        ({"gives": (23040, 2)}, "gave the shape (1, 23040, 2)"),
        ({"operations": ["Neg", "Sqrt"]}, "not numbers"),
        ({"operations": ["Neg", "Relu"]}, "all 0"),
        ({"operations": ["Exp"]}, "gave trust from 1."),
        ({"operations": ["Neg"]}, "gave trust from -"),
    ],
)
def test_a_bad_network_is_refused_with_its_name_and_the_shapes(fault, said):
    usual = weights_in_use()
    if isinstance(fault, str):
        Path("mine.onnx").write_text(fault)
    else:
        network(**fault)
    name_and_shapes = r"mine\.onnx .*takes \(1, 15, 64, 48\)"
    with pytest.raises(gaitpipe.GaitpipeError, match=name_and_shapes) as error:
        gaitpipe.use_network("mine.onnx")
    assert said in str(error.value)
    assert weights_in_use() == usual


def test_a_fault_that_only_a_real_walk_shows_is_refused_too(cli, walks):
    # Harmonics can be negative, unlike the trial input.
    run = cli(
        "gallery", "check", "--gallery", walks / "people", "--network", network(operations=["Sqrt"])
    )
    assert (run.status, "mine.onnx gave values that are not numbers" in run.err) == (2, True)
