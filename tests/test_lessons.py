"""Each exercise starts unsolved, and its solution passes. `make docs` runs the whole lessons."""

import re
from pathlib import Path

import pytest

from absa_core.testing import fails_on_purpose, mark_exercise, passes

LESSONS = sorted((Path(__file__).parents[1] / "lessons").glob("[0-9]*.py"))


def cells(lesson, tag):
    """The code of the lesson's cells with this tag, or with none if it is empty."""
    parts = re.split(r"^# %%(.*)\n", lesson.read_text("utf-8"), flags=re.MULTILINE)
    wanted = f' tags=["{tag}"]' if tag else ""
    return [code for head, code in zip(parts[1::2], parts[2::2], strict=True) if head == wanted]


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_the_solution_passes_the_check_that_the_exercise_fails(lesson, capsys):
    imports, (exercise,), (check,) = (cells(lesson, tag) for tag in ("", "exercise", "check"))
    names = {"__name__": "lesson"}
    for code in [imports[0], *cells(lesson, "setup"), exercise, check]:
        exec(code, names)
    assert capsys.readouterr().out.startswith("Exercise for you, not solved yet: ")

    link = f"solutions/{lesson.name}"
    assert f"]({link})" in lesson.read_text("utf-8")
    for code in [(lesson.parent / link).read_text("utf-8"), check]:
        exec(code, names)
    assert capsys.readouterr().out == "Exercise solved.\n"


def test_a_deliberate_mistake_that_passes_raises():
    with pytest.raises(AssertionError, match="should fail its check"):
        fails_on_purpose(lambda: None)


def test_a_failure_with_no_message_is_still_a_failure(capsys):
    def check():
        raise AssertionError

    assert not passes(check)
    assert capsys.readouterr().out == "Failed: the check failed\n"


@pytest.mark.parametrize("report", [passes, fails_on_purpose, mark_exercise])
def test_a_crash_is_not_taken_for_a_failed_check(report):
    with pytest.raises(ZeroDivisionError):
        report(lambda: 1 / 0)
