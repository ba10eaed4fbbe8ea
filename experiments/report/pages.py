"""Fills the HTML templates beside this file. Everything is escaped, so users' text stays text."""

import re
from pathlib import Path
from typing import Any

import jinja2

from experiments.report.grid import Blank


def render(template: str | Path, **values: Any) -> str:
    """A template in another folder is given by its whole path."""
    path = Path(__file__).parent / template
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([path.parent, Path(__file__).parent]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["blank"] = lambda cell: isinstance(cell, Blank)
    environment.filters["anchor"] = lambda *names: re.sub(r"\W+", "-", " ".join(names))
    return environment.get_template(path.name).render(**values)
