"""cleanlab on text as its tutorials run it, with the slow parts cached on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.label_errors_peers import out_of_fold

CACHE = Path(__file__).parents[1] / ".benchmark_cache" / "text"
_MINILM = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256


def cached(what: str, frame: pd.DataFrame, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """`compute()`, once for each `what` and content of `frame`."""
    digest = hashlib.sha256(
        what.encode() + pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes()
    )
    path = CACHE / f"{digest.hexdigest()[:32]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, compute())
    return np.load(path)


def minilm(texts: pd.Series) -> np.ndarray:
    """(n, 384) sentence embeddings: the mean over the tokens, at unit length."""
    return cached(_MINILM, texts.to_frame("text"), lambda: _embed(texts.fillna("").tolist()))


def _embed(texts: list[str]) -> np.ndarray:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(_MINILM, "tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    encode = tokenizer.compile().encode
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(_MINILM, "onnx/model.onnx"), options)
    vectors = []
    for text in texts:
        ids = np.array([encode(text).ids[:_MAX_TOKENS]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vectors.append(model.run(None, feed)[0][0].mean(axis=0))
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


def on_tfidf(texts: pd.Series, labels: np.ndarray) -> np.ndarray:
    """Out-of-fold probabilities from logistic regression. It is timed, so never cached."""
    return out_of_fold(TfidfVectorizer().fit_transform(texts), labels, "logistic", 0)


def on_skrub(frame: pd.DataFrame, labels: np.ndarray, model: str) -> np.ndarray:
    """Out-of-fold probabilities from TableVectorizer's columns, imputed and standardised."""

    def compute() -> np.ndarray:
        from skrub import TableVectorizer

        features = make_pipeline(TableVectorizer(), SimpleImputer(), StandardScaler()).fit_transform(frame)
        return out_of_fold(features, labels, model, 0)

    return cached(f"skrub {model}", frame.assign(label=labels), compute)
