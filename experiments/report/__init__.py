"""From run records to tables, verdicts and pages."""
