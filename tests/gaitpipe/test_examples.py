"""Run the examples in the README and the docs: each page's in order, beside a copy of the sample videos.

Python blocks run whole. In shell blocks, the `gaitpipe` commands run, except those that need a cluster.
A block that opens with a comment such as `# mine.py` is saved as that file instead.
To leave a block out, put `<!-- not run: the reason -->` on the line before it.
"""

import re
import shlex
import shutil
from itertools import groupby
from pathlib import Path

import pytest

from tests.gaitpipe.fakes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?P<left_out><!-- not run.*\n)?```(?P<language>\w*)\n(?P<code>(?s:.*?))^```", re.MULTILINE
)
FILE = re.compile(r"# (\w+\.(?:py|toml))\n")
SHELLS = {"sh", "bash", "shell", "console"}


def commands(script):
    """Yield the arguments of each `gaitpipe` in a script, be it called directly, by `uv run` or by `-m`."""
    for line in script.replace("\\\n", " ").splitlines():
        if "gaitpipe " not in line:
            continue
        lexer = shlex.shlex(line.removeprefix("$ "), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        for _, group in groupby(lexer, key=lambda word: word in {"&&", ";", "|", ">"}):
            words = list(group)
            if "gaitpipe" in words and (words[0] == "gaitpipe" or {"run", "-m"} & set(words)):
                arguments = words[words.index("gaitpipe") + 1 :]
                if arguments and "install" not in words and "--scheduler" not in arguments:
                    yield arguments


def expanded(arguments):
    for argument in arguments:
        is_pattern = "*" in argument and argument.startswith("sample_videos/")
        yield from sorted(Path().glob(argument)) if is_pattern else [argument]


def examples(page):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        if FILE.match(block["code"]) or (not block["left_out"] and block["language"] == "python"):
            yield block["code"]
        elif not block["left_out"] and block["language"] in SHELLS:
            yield from commands(block["code"])


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_the_examples_work(page, cli):
    shutil.copytree(ROOT / "sample_videos", "sample_videos")
    names = {"__name__": "__main__"}
    for example in examples(page):
        if isinstance(example, str) and (file := FILE.match(example)):
            Path(file[1]).write_text(example, encoding="utf-8")
        elif isinstance(example, str):
            exec(compile(example, f"an example in {page.name}", "exec"), names)
        else:
            run = cli(*expanded(example))
            assert run.status == 0, f"gaitpipe {shlex.join(example)}\n{run.out}{run.err}"


def test_the_tutorial_adds_a_template_and_a_classifier_in_under_15_lines():
    (mine,) = (
        each for each in examples(ROOT / "docs/tutorial.md") if str(each).startswith("# mine.py")
    )
    assert len(mine.splitlines()) < 15


def test_examples_are_found_however_they_are_written(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```sh\npip install uv && uv run gaitpipe identify 'a b' \\\n --json > out  # it's a comment\n```\n"
        "<!-- not run: no data -->\n```sh\ngaitpipe process data\n```\n"
        "```\ngaitpipe as output\n```\n"
        "```python\nprint(1)\n```\n"
    )
    assert list(examples(page)) == [["identify", "a b", "--json"], "print(1)\n"]
