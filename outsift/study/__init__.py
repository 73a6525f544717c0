"""The study: detectors, weightings and removal rates, compared over many datasets."""
