"""The settings of `review`."""

from pydantic import Field

from outsift.config.base import Settings


class ReviewConfig(Settings):
    """Check a run's doubtful rows in the browser, while the detector learns from each answer."""

    results: str = Field(min_length=1, description="The results folder of a `clean` run.")
    port: int = Field(0, ge=0, le=65535, description="The page's port. By default, any free one.")
