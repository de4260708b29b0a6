"""Turning texts into vectors: an ONNX model on the CPU, or a server."""

import json
import threading
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ragpin.errors import UserError
from ragpin.models.encoder_settings import DEFAULT_MODEL, WEIGHTS, EmbeddingSettings
from ragpin.models.hub import model_folder
from ragpin.models.onnx_model import OnnxModel, Vectors
from ragpin.models.recipe import read_recipe
from ragpin.models.settings import CHARS_PER_TOKEN, key_name
from ragpin.text.digest import digest

# Large models keep their weights beside the graph, in model.onnx_data or model.onnx.data.
_FILES = ["*.json", "model.onnx", "model.onnx?data*", "onnx/model.onnx", "onnx/model.onnx?data*"]


class Encoder(Protocol):
    batch_size: int
    query_prompt: str
    passage_prompt: str
    method: str
    """This is a hash of how the model is run. Vectors stored under another are not reused."""

    @property
    def revision(self) -> str: ...

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        """Return the vectors, and whether each text was longer than the model reads."""
        ...


def encoder_for(settings: EmbeddingSettings) -> Encoder:
    return ServerEncoder(settings) if settings.base_url else OnnxEncoder(settings)


class OnnxEncoder:
    batch_size = 8
    _loading = threading.Lock()

    def __init__(self, settings: EmbeddingSettings) -> None:
        self.settings = settings
        self.folder = model_folder(settings.model_name, settings.revision, _FILES, WEIGHTS)
        self.recipe = recipe = read_recipe(self.folder, settings)
        self.query_prompt, self.passage_prompt = recipe.query_prompt, recipe.passage_prompt
        # ragpin 0.1.0 stored no method, and was sure to be right only for the default model.
        is_default = settings.model_name == DEFAULT_MODEL and not settings.pooling
        self.method = "" if is_default else digest(recipe)

    @cached_property
    def revision(self) -> str:
        """Return the model's commit on the Hub, or a hash of a local folder's files."""
        if not Path(self.settings.model_name).is_dir():
            return self.folder.name
        files = sorted([*self.folder.glob("**/*.onnx*"), *self.folder.glob("**/*.json")])
        return digest([digest(file.read_bytes()) for file in files])

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        with self._loading:
            model = self._model
        vectors, cut = zip(*map(model.embed, texts), strict=True)
        return np.array(vectors, np.float32), list(cut)

    @cached_property
    def _model(self) -> OnnxModel:
        return OnnxModel(self.settings.model_name, self.folder, self.recipe)


class ServerEncoder:
    batch_size = 64
    query_prompt = passage_prompt = method = ""

    def __init__(self, settings: EmbeddingSettings) -> None:
        if settings.pooling:
            raise UserError(
                "With index.base_url the server does the pooling. Remove index.pooling."
            )
        self.settings = settings
        self.revision = settings.revision or "as served"

    @cached_property
    def _endpoint(self) -> Any:
        from ragpin.calls.http import Endpoint

        url, key = str(self.settings.base_url), self.settings.api_key_env
        address = f"{url.rstrip('/')}/embeddings"
        return Endpoint(address, key_name(url, key), timeout=120, retries_timeouts=True)

    def encode(self, texts: list[str]) -> tuple[Vectors, list[bool]]:
        limit = (self.settings.max_tokens or 8192) * CHARS_PER_TOKEN  # servers do not say
        request = {"model": self.settings.model_name, "encoding_format": "float"}
        reply = self._endpoint.post(request | {"input": [text[:limit] for text in texts]})
        try:
            by_index = {entry["index"]: entry["embedding"] for entry in json.loads(reply)["data"]}
            vectors = np.array([by_index[index] for index in range(len(texts))], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            vectors = np.empty(0, np.float32)
        if vectors.ndim != 2 or not vectors.size or not np.isfinite(vectors).all():
            raise UserError(
                f"{self.settings.base_url} did not return one finite vector for each text. "
                "Check that index.model is an embedding model."
            )
        return vectors, [len(text) > limit for text in texts]
