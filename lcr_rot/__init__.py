"""LCR-Rot (Zheng and Xia 2018): the sentiment of a target, by rotatory attention."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_attribute

if TYPE_CHECKING:
    from lcr_rot.estimator import LCRRot
else:
    __getattr__ = lazy_attribute("lcr_rot.estimator", "LCRRot")

__all__ = ["LCRRot"]
