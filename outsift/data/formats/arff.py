"""Weka's ARFF."""

import re

import arff
import pandas as pd


def parse(text, name):
    read = arff.loads(re.sub(r"(?im)^(@attribute.*integer)\s*\[.*$", r"\1", text))
    frame = pd.DataFrame(read["data"], columns=[name for name, _ in read["attributes"]])
    for name, kind in read["attributes"]:
        if isinstance(kind, list):
            frame[name] = pd.Categorical(frame[name], list(dict.fromkeys(kind)))
        elif kind != "STRING":
            frame[name] = frame[name].astype(float)
    return (frame,)
