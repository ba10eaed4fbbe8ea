"""From predictions to figures: metrics, and intervals for their differences."""
