"""The task that goes with each kind of record."""

from absa_core.tasks.aspects import Aspects
from absa_core.tasks.base import Task
from absa_core.tasks.classes import Classes
from absa_core.tasks.records import AspectReview, Record


def task_for(record_type: type[Record]) -> type[Task]:
    return Aspects if record_type is AspectReview else Classes
