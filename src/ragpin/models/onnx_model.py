"""Running an embedding model's ONNX file on one text."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragpin.errors import UserError, needs_extra
from ragpin.models.encoder_settings import WEIGHTS, Pooling
from ragpin.models.recipe import ELSEWHERE, Recipe

Vectors = NDArray[np.float32]

# An export with this output includes the pooling and every module after it.
_FINISHED = "sentence_embedding"
_PER_TOKEN = ("last_hidden_state", "token_embeddings")
_POOLERS: dict[Pooling, Callable[[Vectors], Any]] = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
    "max": lambda states: states.max(0),
    "weightedmean": lambda states: np.average(states, 0, np.arange(1, len(states) + 1)),
    "mean_sqrt_len_tokens": lambda states: states.sum(0) / np.sqrt(len(states)),
}


class OnnxModel:
    """Runs each text alone and on one thread, so its vector depends on nothing but itself."""

    def __init__(self, name: str, folder: Path, recipe: Recipe) -> None:
        with needs_extra("dense"):
            import onnxruntime
            from tokenizers import Tokenizer
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.name, self.recipe = name, recipe
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            weights = min(folder.glob(WEIGHTS))
            self.session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # both raise plain exceptions
            raise UserError(f"The model in {folder} cannot be loaded: {error}") from None
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(recipe.max_tokens)
        self.inputs = [node.name for node in self.session.get_inputs()]
        self.output = self._choose_output()

    def embed(self, text: str) -> tuple[Vectors, bool]:
        """Return the text's vector, and whether the text was longer than the model reads."""
        tokens = self.tokenizer.encode(text.lower() if self.recipe.lower_case else text)
        vector = self._pooled(self._run(tokens.ids))
        return vector[: self.recipe.dimensions], bool(tokens.overflowing)

    def _choose_output(self) -> str:
        names: list[str] = [node.name for node in self.session.get_outputs()]
        if _FINISHED in names and not self.recipe.pooling_is_forced:
            return _FINISHED
        if modules := ", ".join(self.recipe.other_modules):
            raise UserError(
                f"The model {self.name} has a {modules} module, which only an ONNX output named "
                f"{_FINISHED} includes. Export it with that output and set no index.pooling, "
                "or serve it and set index.base_url."
            )
        output = next((name for name in _PER_TOKEN if name in names), names[0])
        if output == "logits":
            raise UserError(f"The model {self.name} gives logits, not embeddings. Choose another.")
        return output

    def _run(self, token_ids: list[int]) -> Vectors:
        ids = np.array([token_ids], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size, dtype=np.int64)[None] + self.recipe.first_position,
        }
        feed = {name: value for name, value in known.items() if name in self.inputs}
        try:
            (batch,) = self.session.run([self.output], feed)
        except Exception as error:  # ONNX Runtime raises plain exceptions
            raise UserError(
                f"The model {self.name} failed on a text of {ids.size:,} tokens: {error} "
                f"If that is more than it reads, lower index.max_tokens. {ELSEWHERE}"
            ) from None
        return np.asarray(batch[0], np.float32)

    def _pooled(self, states: Vectors) -> Vectors:
        if states.ndim == 1:
            if self.recipe.pooling_is_forced:
                raise UserError(f"The model {self.name} pools by itself. Remove index.pooling.")
            return states
        if not self.recipe.pooling:
            raise UserError(
                f"The model {self.name} does not state how its tokens make one vector. Set "
                "index.pooling as its model card says: mean, cls or lasttoken."
            )
        return np.concatenate([_POOLERS[mode](states) for mode in self.recipe.pooling])
