"""The public face: `load`, `analyse`, `compare`, the command line, and `absa_lab.layers`."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_names

if TYPE_CHECKING:
    from absa_lab.analysis.analysing import analyse as analyse
    from absa_lab.comparing import compare as compare
    from absa_lab.models import load as load

__getattr__, __all__ = lazy_names(
    {
        "absa_lab.analysis.analysing": ["analyse"],
        "absa_lab.comparing": ["compare"],
        "absa_lab.models": ["load"],
    }
)
