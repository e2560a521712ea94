"""Hyperparameter types shared by all detector families.

So that tuning is comparable, each network searches its learning rate, weight decay, dropout and one layer size per
branch. A learning rate ranges from about 0.2 to 5 times its default, and a layer size from 0.5 to 2 times. The choice
of inputs is not searched.
"""

from typing import Annotated

from msgspec import Meta

from rumorbench import Range

DEFAULT_MAX_POSTS = 120
"""The posts per item for every detector whose paper sets no other limit. A common limit also shares cached features."""

Count = Annotated[int, Meta(ge=1)]
Sizes = Annotated[tuple[Count, ...], Meta(min_length=1)]
Positive = Annotated[float, Meta(gt=0)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]
Dropout = Annotated[Fraction, Range(0.0, 0.6)]
Weight = Annotated[float, Meta(ge=0)]
