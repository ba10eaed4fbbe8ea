"""Fills the HTML templates beside this file. Everything is escaped, so users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(**values)
