"""Embeddings from an ONNX sentence model, on one core.

Whatever changes the vectors of a text must raise `jobs.EMBEDDING_METHOD`, so that stored ones are made anew.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.documents.jobs import Embed, Vectors
from engine.errors import Invalid

MOST_TOKENS = 512
MOST_LEAN = 0.3
"""The cosine that unrelated texts may have on average, before what they share is taken out."""

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_UNRELATED = """The train leaves the station at noon.
Add two eggs and stir the dough.
Who won the match yesterday?
Interest rates rose again in spring, and many firms put off their plans.
Die Katze schläft auf dem Sofa.
Wie hoch ist dieser Berg?
El museo tiene cuadros muy antiguos.
¿Quién escribió esta canción?
Le médecin lui a conseillé du repos.
Il fiume attraversa tutta la valle.
Jutro będzie padać śnieg.
Çocuklar bahçede top oynuyor.
Суд перенёс заседание на осень.
Сколько планет вращается вокруг Солнца?
يزرع الفلاح القمح في حقله.
वह हर सुबह अख़बार पढ़ता है।
这台电脑需要更新软件。
駅の近くに新しい橋ができました。
이 책은 역사에 관한 것입니다.
Plants turn light into sugar. Their leaves take in air, and their roots draw water from the soil.""".splitlines()


def embed(job: Embed) -> Vectors:
    try:
        vectors = _load(job.model).vectors(job.texts)
    except ImportError:
        raise Invalid("embedding_failed", "Local embeddings need the extra: install stellwerk[embeddings].") from None
    except Exception as error:
        raise Invalid("embedding_failed", f"The model {job.model} cannot be used: {str(error)[:300]}") from None
    return Vectors(vectors.tobytes())


class _Model:
    def __init__(self, name: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = Path(name) if Path(name).is_dir() else _downloaded(name)
        tokenizer = Tokenizer.from_file(_file(folder, "tokenizer.json"))
        tokenizer.truncation, tokenizer.padding = Truncation(MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = _file(folder, *_WEIGHTS)
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        pooling = json.loads((folder / _POOLING).read_text()) if (folder / _POOLING).exists() else {}
        self._by_first_token = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        self._lean = _lean(self._raw(_UNRELATED))

    def vectors(self, texts: list[str]) -> NDArray[np.float32]:
        raw = self._raw(texts)
        return (raw - np.outer(raw @ self._lean, self._lean)).astype(np.float32)

    def _raw(self, texts: list[str]) -> NDArray[np.float32]:
        wanted = {each.name for each in self._session.get_inputs()}
        vectors = []
        for text in texts:  # One by one: padding costs more than a batch saves.
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            output = self._session.run(None, {name: inputs[name] for name in wanted})[0][0]
            tokens = np.atleast_2d(output)  # Some exports pool by themselves.
            vectors.append(tokens[0] if self._by_first_token else tokens.mean(axis=0))
        return np.array(vectors, np.float32)


_load = cache(_Model)


def _lean(unrelated: NDArray[np.float32]) -> NDArray[np.float32]:
    """The direction that all of a model's vectors share, or zeros if there is none to speak of.

    Some models give any two texts a cosine of 0.7. Without that direction, `min_similarity` means about the same with
    each model, and the signs of a vector tell it from others.
    """
    mean: NDArray[np.float32] = (unrelated / np.linalg.norm(unrelated, axis=1, keepdims=True)).mean(axis=0)
    return mean / np.linalg.norm(mean) if mean @ mean > MOST_LEAN else np.zeros_like(mean)


def _file(folder: Path, *names: str) -> str:
    if path := next((folder / name for name in names if (folder / name).exists()), None):
        return str(path)
    raise FileNotFoundError(f"it has no {' or '.join(names)}")


def _downloaded(name: str) -> Path:
    """The model's folder in the hub's cache. The weights come last, so with them there no network is needed."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for weights in _WEIGHTS:
        if isinstance(path := try_to_load_from_cache(name, weights), str):
            return Path(path.removesuffix(weights))
    folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    _fetch(name, _POOLING)
    for weights in _WEIGHTS:
        if _fetch(name, weights):
            break
    return folder


def _fetch(name: str, file: str) -> bool:
    """Tells whether the model has the file. Any other failure is raised, since a model must not run without it."""
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(name, file)
    except errors.EntryNotFoundError as error:
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if response is None or response.status_code != 404:
            raise
        return False
    return True
