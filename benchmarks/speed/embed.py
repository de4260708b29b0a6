"""Embed chunks with all-MiniLM-L6-v2, at full precision and up to 256 tokens."""

import random
from functools import partial

from benchmarks.speed import inputs
from benchmarks.speed.runner import call

MODEL, TOKENS = "all-MiniLM-L6-v2", 256


def with_ragpin(texts, _):
    from ragpin.formats.cache import Cache
    from ragpin.models.embedding import Embedder
    from ragpin.models.encoder_settings import EmbeddingSettings

    return Embedder(EmbeddingSettings(model=MODEL, max_tokens=TOKENS), Cache(None)).embed(texts)[0]


def with_sentence_transformers(texts, folders):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folders["torch"], device="cpu")
    model.max_seq_length = TOKENS
    return model.encode(texts, normalize_embeddings=True)


def with_fastembed(texts, folders):
    import numpy as np
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"Xenova/{MODEL}"
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=384)
    model = TextEmbedding(name, specific_model_path=folders["onnx"])
    # It pads to the longest text of a batch, so small batches of like lengths suit it best.
    order = np.argsort([len(text) for text in texts])
    model.token_count(texts[:1])  # loads the tokenizer
    model.model.tokenizer.enable_truncation(TOKENS)
    model.model.tokenizer.enable_padding()
    return np.array(list(model.embed([texts[at] for at in order], batch_size=8)))[order.argsort()]


CONTENDERS = {
    "ragpin": with_ragpin,
    "sentence-transformers": with_sentence_transformers,
    "fastembed": with_fastembed,
}


def measure(name, folders):
    import numpy as np

    np.save(name, CONTENDERS[name](inputs.load("texts.json"), folders))


def row(bench):
    import numpy as np
    from huggingface_hub import snapshot_download

    folders = {
        "torch": snapshot_download(
            f"sentence-transformers/{MODEL}", allow_patterns=["*.json", "model.safetensors"]
        ),
        "onnx": snapshot_download(f"Xenova/{MODEL}", allow_patterns=["*.json", "onnx/model.onnx"]),
    }
    texts = [it["text"] for it in inputs.chunks(inputs.documents(0.1))]
    texts = random.Random(0).sample(list(dict.fromkeys(texts)), bench.scaled(1000))
    inputs.save("texts.json", texts)
    timings = bench.race({name: partial(call, measure, name, folders) for name in CONTENDERS})
    ours, *peers = (np.load(f"{name}.npy") for name in CONTENDERS)
    cosine = min((ours * it).sum(axis=1).min() for it in peers)
    note = f"lowest cosine {cosine:.5f}"
    bench.report(f"Embed {len(texts):,} chunks", timings, note, cosine >= 0.999)
