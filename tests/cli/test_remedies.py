"""On the command line, messages name its own remedies, and those exist."""

import ast
import re
from pathlib import Path

import pytest
import typer

import fogmap
from fogmap.cli import app
from fogmap.cli.remedies import OPTIONS, PHRASES, for_the_command_line
from fogmap.overrule import how_to_skip

COMMANDS = typer.main.get_command(app).commands
FLAGS = {flag for command in COMMANDS.values() for each in command.params for flag in each.opts}


def sentences_in_the_source():
    for file in Path(fogmap.__file__).parent.rglob("*.py"):
        tree = ast.parse(file.read_text("utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in set(ast.walk(tree)) - docstrings:
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and " " in node.value and file.name != "remedies.py":
                yield node.value


def test_every_command_and_option_that_a_message_names_exists():
    text = "\n".join(map(for_the_command_line, sentences_in_the_source()))
    assert set(re.findall(r"`fogmap (\w+)", text)) <= set(COMMANDS)
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) <= FLAGS
    assert {f"--{name.replace('_', '-')}" for name in OPTIONS} <= FLAGS
    assert "`fogmap calibrate`" in text and "ds.fog.calibrate" not in text


def test_every_phrase_is_still_in_some_message():
    text = "\n".join(sentences_in_the_source())
    text += f"{how_to_skip('sea')} Select one value of hour first, as with .sel(hour=...)."
    assert [each for each in PHRASES if not re.search(each, text)] == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Run ds.fog.calibrate(model, obs) first.", "Run `fogmap calibrate` first."),
        ("Pass day_offset=.", "Pass --day-offset."),
        ("Try by='month', or a lower min_coverage.", "Try --by month, or a lower --min-coverage."),
        ("Give timezone (--timezone), such as UTC.", "Give --timezone, such as UTC."),
        ("with fogmap.skip_checks('sea') or --skip-check sea.", "with --skip-check sea."),
        ("No files found at data/land_cover or land_cover.tif.", None),
        ("Plot stations (--only stations=3) at land.", "Plot --only stations=3 at land."),
    ],
)
def test_wording(message, expected):
    assert for_the_command_line(message) == (expected or message)
