"""What only a process of its own shows: imports, pipes, signals and terminals."""

import os
import signal
import subprocess
from importlib.metadata import version

from gaitpipe.cli import options
from gaitpipe.identification import DEFAULT_FALSE_MATCH_RATE
from gaitpipe.methods import AUTO
from tests.gaitpipe.fakes import ROOT, python
from tests.gaitpipe.platforms import posix_only

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
PROBE = ROOT / "sample_videos/probes/walker-a.mp4"
NUMERIC = {"av", "cv2", "numpy", "PIL", "scipy"}
HEAVY = {
    "dask",
    "jinja2",
    "joblib",
    "matplotlib",
    "networkx",
    "pandas",
    "pgmpy",
    "skimage",
    "sklearn",
}
COMMANDS = [
    "",
    "process",
    "enroll",
    "identify",
    "verify",
    "export",
    "evaluate",
    "methods",
    "simulate",
    "log",
    "gallery",
    "gallery list",
    "gallery remove",
    "gallery rename",
    "gallery move",
    "gallery merge",
    "gallery check",
    "gallery backup",
]
LIST_IMPORTS = """
import sys
from gaitpipe.cli import main
for arguments in {!r}:
    try:
        main(arguments)
    except SystemExit as stop:
        assert not stop.code
print(*{{name.partition(".")[0] for name in sys.modules}}, file=sys.stderr)
"""


def imports(*commands):
    program = python("-c", LIST_IMPORTS.format(commands), **PIPES)
    out, err = program.communicate()
    assert program.returncode == 0, err
    return out, set(err.split())


def output_of(*arguments, **options):
    out, _ = python("-m", "gaitpipe", *arguments, **PIPES, **options).communicate()
    return out


def test_help_imports_no_numeric_library():
    out, modules = imports(*([*command.split(), "--help"] for command in COMMANDS))
    assert out.count("Usage: gaitpipe") == len(COMMANDS)
    assert not modules & (NUMERIC | HEAVY)


def test_identifying_one_clip_imports_nothing_heavy(enrolled):
    out, modules = imports(["identify", str(PROBE), "--gallery", str(enrolled)])
    assert "walker-a" in out
    assert not modules & HEAVY


def test_the_defaults_are_the_librarys():
    defaults = (options.DEFAULT_METHOD, options.DEFAULT_FALSE_MATCH_RATE)
    assert defaults == (AUTO, DEFAULT_FALSE_MATCH_RATE)


def test_version(cli):
    assert cli("--version").out == f"gaitpipe {version('gaitpipe')}\n"


@posix_only
def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    program = python("-m", "gaitpipe", "--version", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    _, err = program.communicate()
    assert (err, program.returncode) == ("", 141)


@posix_only
def test_ctrl_c_ends_it_quietly_and_keeps_what_was_done(tmp_path):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    arguments = ("process", ROOT / "sample_videos", "--out", tmp_path, "--json", "--jobs", 1)
    program = python("-m", "gaitpipe", *arguments, preexec_fn=heed_ctrl_c, **PIPES)
    program.stdout.readline()
    program.send_signal(signal.SIGINT)
    _, err = program.communicate()
    assert (err, program.returncode) == ("", 130)
    assert (tmp_path / "people/walker-a/1/walk-1.npz").is_file()


def test_a_name_that_the_output_cannot_encode_is_spelt_out(cli, walks, monkeypatch):
    cli("enroll", walks / "people/walker-a", "--gallery", "people.db", "--name", "步")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"\u6b65" in output_of("gallery", "list", "--gallery", "people.db")


def test_redirected_csv_is_utf8_whatever_the_code_page(cli, walks, monkeypatch):
    cli("enroll", walks / "people/walker-a", "--gallery", "people.db", "--name", "Łucja")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    arguments = ("gallery", "list", "--gallery", "people.db", "--csv")
    assert "Łucja" in output_of(*arguments, encoding="utf-8")


@posix_only
def test_closing_the_terminal_unwinds_a_command(cli, monkeypatch):
    monkeypatch.setattr(
        "gaitpipe.gallery.Gallery.open", lambda _: signal.raise_signal(signal.SIGHUP)
    )
    earlier = signal.signal(signal.SIGHUP, lambda *_: None)
    try:
        assert cli("log", "--gallery", "people.db").status == 129
    finally:
        signal.signal(signal.SIGHUP, earlier)


def test_a_progress_bar_stays_out_of_redirected_results(cli, walks, enrolled, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    run = cli("identify", walks / "probes", "--gallery", enrolled, "--json")
    assert len(run.records) == 6
    assert "Identifying" in run.err
