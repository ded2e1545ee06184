"""Embeddings from an ONNX sentence model, on one core."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from engine.documents.jobs import Embed, Vectors
from engine.errors import Invalid

MOST_TOKENS = 256
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def embed(job: Embed) -> Vectors:
    try:
        tokenizer, session = _load(job.model)
        wanted = {each.name for each in session.get_inputs()}
        vectors = []
        for text in job.texts:  # One by one: padding costs more than a batch saves.
            ids = np.array([tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors.append(session.run(None, {name: inputs[name] for name in wanted})[0][0].mean(axis=0))
    except ImportError:
        raise Invalid("embedding_failed", "Local embeddings need the extra: install stellwerk[embeddings].") from None
    except Exception as error:
        raise Invalid("embedding_failed", f"The model {job.model} cannot be used: {str(error)[:300]}") from None
    return Vectors(np.array(vectors, np.float32).tobytes())


@cache
def _load(model: str) -> tuple[Any, Any]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(MOST_TOKENS), None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    weights = _file(model, *_WEIGHTS)
    return tokenizer.compile(), onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _file(model: str, *names: str) -> str:
    """The first of the named files that the model has. One that is on this machine needs no network."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    is_folder = Path(model).is_dir()
    for name in names:
        path = str(Path(model, name)) if is_folder else try_to_load_from_cache(model, name)
        if isinstance(path, str) and Path(path).exists():
            return path
    for name in () if is_folder else names:
        try:
            return str(hf_hub_download(model, name))
        except errors.RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError(f"it has no {' or '.join(names)}")
