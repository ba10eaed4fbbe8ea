"""Set-up for the tests and for the docstring examples."""

from absa_core import backend

backend.start()
