"""Finds the targets in reviews that mark none."""

from absa_core.tagging.tagger import TargetTagger
from absa_core.tagging.targeted import Found, Opinion, TargetedEstimator

__all__ = ["Found", "Opinion", "TargetTagger", "TargetedEstimator"]
