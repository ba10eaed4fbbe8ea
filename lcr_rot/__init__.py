"""LCR-Rot (Zheng and Xia 2018): the sentiment of a target, by rotatory attention."""

from lcr_rot.estimator import LCRRot

__all__ = ["LCRRot"]
