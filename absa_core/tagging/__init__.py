"""Finds the targets in reviews that mark none."""
