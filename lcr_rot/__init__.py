"""LCR-Rot (Zheng and Xia 2018): the sentiment of a target, by rotatory attention."""

from typing import TYPE_CHECKING

from absa_core.lazy import lazy_names

if TYPE_CHECKING:
    from lcr_rot.estimator import LCRRot as LCRRot

__getattr__, __all__ = lazy_names(
    {
        "lcr_rot.estimator": ["LCRRot"],
        "lcr_rot.model": ["lcr_rot_model"],
        "lcr_rot.layers": ["BilinearAttention", "RotatoryAttention"],
    }
)
