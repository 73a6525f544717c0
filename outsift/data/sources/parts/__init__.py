"""A table stored as several files: `finding` lists them, `Parts` reads each alone, and `sample` draws from all."""

from outsift.data.sources.parts.finding import Part
from outsift.data.sources.parts.reading import Parts
from outsift.data.sources.parts.sample import Sample, draw_sample, whole_table

__all__ = ["Part", "Parts", "Sample", "draw_sample", "whole_table"]
