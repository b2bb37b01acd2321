"""Run the examples in the README and the manual.

Each page's examples run in order, in a folder that holds a copy of the sample videos.

- A Python block runs whole.
- In a shell block, only the `gaitpipe` commands run, except those that need a cluster.
- A block that opens with a comment such as `# mine.py` is saved as that file instead.
- A block without a language shows output, and is not run.

To leave a block out, put `<!-- not run: the reason -->` on the line before it.
"""

import re
import shlex
import shutil
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import pytest

from tests.gaitpipe.fakes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?P<left_out><!-- not run.*\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```", re.MULTILINE
)
FILE_COMMENT = re.compile(r"# (?P<name>\w+\.(?:py|toml))\n")
SHELLS = {"sh", "bash", "shell", "console"}
SHELL_OPERATORS = {"&&", ";", "|", ">"}


@dataclass
class File:
    """A file that the reader is told to save."""

    name: str
    text: str


@dataclass
class Python:
    code: str


@dataclass
class Command:
    arguments: list[str]
    """The words after `gaitpipe`."""


def simple_commands(script):
    """Yield the words of each command, for the lines of a script that mention gaitpipe."""
    for line in script.replace("\\\n", " ").splitlines():
        if "gaitpipe " not in line:
            continue
        lexer = shlex.shlex(line.removeprefix("$ "), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for is_operator, words in groupby(lexer, key=lambda word: word in SHELL_OPERATORS):
            if not is_operator:
                yield list(words)


def calls_gaitpipe(words):
    """Whether a command starts gaitpipe: directly, by `uv run`, or by `python -m`."""
    if "gaitpipe" not in words or "install" in words:
        return False
    return words[0] == "gaitpipe" or "run" in words or "-m" in words


def commands(script):
    for words in simple_commands(script):
        if not calls_gaitpipe(words):
            continue
        arguments = words[words.index("gaitpipe") + 1 :]
        if arguments and "--scheduler" not in arguments:
            yield Command(arguments)


def expanded(arguments):
    """Expand the wildcards in the sample videos' paths, as a shell would."""
    for argument in arguments:
        if "*" in argument and argument.startswith("sample_videos/"):
            yield from sorted(Path().glob(argument))
        else:
            yield argument


def examples(page):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        code = block["code"]
        file_comment = FILE_COMMENT.match(code)
        if file_comment:
            yield File(file_comment["name"], code)
        elif block["left_out"]:
            continue
        elif block["language"] == "python":
            yield Python(code)
        elif block["language"] in SHELLS:
            yield from commands(code)


PAGES_WITH_EXAMPLES = [page for page in PAGES if any(examples(page))]


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_work(page, cli):
    shutil.copytree(ROOT / "sample_videos", "sample_videos")
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        match example:
            case File(name, text):
                Path(name).write_text(text, encoding="utf-8")
            case Python(code):
                exec(compile(code, f"an example in {page.name}", "exec"), namespace)
            case Command(arguments):
                run = cli(*expanded(arguments))
                assert run.status == 0, f"gaitpipe {shlex.join(arguments)}\n{run.out}{run.err}"


def test_the_tutorial_adds_a_template_and_a_classifier_in_under_15_lines():
    (mine,) = [each for each in examples(ROOT / "docs/tutorial.md") if isinstance(each, File)]
    assert mine.name == "mine.py"
    assert len(mine.text.splitlines()) < 15


def test_examples_are_found_however_they_are_written(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```sh\n"
        "pip install uv && uv run gaitpipe identify 'a b' \\\n"
        " --json > out  # it's a comment\n"
        "```\n"
        "<!-- not run: no data -->\n```sh\ngaitpipe process data\n```\n"
        "```\ngaitpipe as output\n```\n"
        "```python\nprint(1)\n```\n",
        encoding="utf-8",
    )
    assert list(examples(page)) == [Command(["identify", "a b", "--json"]), Python("print(1)\n")]
