"""Local encoders against sentence-transformers, on tiny models that it saves."""

import json
import string

import numpy as np
import pyarrow as pa
import pytest

from ragpin.errors import UserError
from ragpin.formats.cache import Cache
from ragpin.models.embedding import Embedder
from ragpin.retrieval import dense
from ragpin.retrieval.builtin import build_index, search_index
from ragpin.retrieval.settings import IndexSettings
from ragpin.text.digest import digest

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]  # PyTorch's exporter warns

TEXTS = ["How do I reset my password?", "invoices come monthly", "a long text " * 20]
WIDTH = 16
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", "?", *letters]
    numbered = {token: number for number, token in enumerate(vocabulary)}
    BertTokenizer(vocab=numbered, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=WIDTH,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        initializer_range=0.3,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def save(tiny_bert, tmp_path):
    """Saves a model with sentence-transformers, exports it, and returns its folder."""

    def save(pooling="mean", dense=False, length=None, export=(), **options):
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer import modules

        steps = [
            modules.Transformer(str(tiny_bert), max_seq_length=length),
            modules.Pooling(WIDTH, pooling),
        ]
        if dense:
            steps.append(modules.Dense(WIDTH, 8))
        model = SentenceTransformer(modules=steps, device="cpu", **options)
        model.save(str(tmp_path / "model"), create_model_card=False)
        export_onnx(model, tmp_path / "model", **dict(export))
        return tmp_path / "model"

    return save


def export_onnx(model, folder, inputs=INPUTS, outputs=("token_embeddings",)):
    import torch

    class Graph(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, *tensors):
            features = dict(zip(inputs, tensors, strict=True))
            features["token_embeddings"] = self.model[0].auto_model(**features).last_hidden_state
            for step in list(self.model)[1:]:
                features = step(features)
            return tuple(features[name] for name in outputs)

    torch.onnx.export(
        Graph().eval(),
        tuple(torch.ones(1, 5, dtype=torch.int64) for _ in inputs),
        folder / "model.onnx",
        input_names=list(inputs),
        output_names=list(outputs),
        dynamic_axes={name: {1: "tokens"} for name in (*inputs, "token_embeddings")},
        dynamo=False,
    )


def reference(model):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(model), device="cpu")


def embedder(folder, **params):
    return Embedder(IndexSettings("dense", model=str(folder), **params), Cache(None))


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs / np.linalg.norm(theirs, axis=1)[:, None], atol=1e-5)


def assert_follows(folder):
    assert_same(embedder(folder).embed(TEXTS)[0], reference(folder).encode(TEXTS))


def update(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


MODELS = {
    **{
        mode: {"pooling": mode}
        for mode in ("mean", "cls", "lasttoken", "max", "weightedmean", "mean_sqrt_len_tokens")
    },
    "two poolings": {"pooling": ("mean_sqrt_len_tokens", "cls")},
    "a length": {"length": 32},
    "fewer dimensions": {"truncate_dim": 8},
    "positions": {"export": {"inputs": (*INPUTS, "position_ids")}},
    "Dense": {"dense": True, "export": {"outputs": ("token_embeddings", "sentence_embedding")}},
}


@pytest.mark.parametrize("options", MODELS.values(), ids=MODELS)
def test_the_vectors_are_those_of_sentence_transformers(save, options):
    assert_follows(save(**options))


@pytest.mark.parametrize("flags", [["cls_token"], ["lasttoken"], ["mean_tokens", "max_tokens"]])
def test_the_files_of_earlier_versions_are_followed(save, flags):
    folder = save()
    pooling = {f"pooling_mode_{flag}": True for flag in flags} | {"word_embedding_dimension": WIDTH}
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    update(folder / "sentence_bert_config.json", max_seq_length=24, do_lower_case=True)
    assert_follows(folder)


def test_the_default_model_gives_the_vectors_of_sentence_transformers():
    texts = [*TEXTS, "Invoices come monthly. " * 100]
    ours, cut = Embedder(IndexSettings("dense"), Cache(None)).embed(texts)
    assert_same(ours, reference("sentence-transformers/all-MiniLM-L6-v2").encode(texts))
    assert cut == 1


BOTH = {"prompts": {"query": "query: ", "document": "passage: "}}


@pytest.mark.parametrize(
    ("options", "params", "query", "passage"),
    [
        (BOTH, {}, "query: ", "passage: "),
        ({"prompts": {"passage": "text: "}}, {}, "", "text: "),
        ({"prompts": {"any": "say: "}, "default_prompt_name": "any"}, {}, "say: ", "say: "),
        (BOTH, {"query_prefix": "ask: ", "passage_prefix": ""}, "ask: ", ""),
    ],
)
def test_stated_prompts_are_used_unless_the_params_give_others(
    save, options, params, query, passage
):
    folder = save(**options)
    ours, theirs = embedder(folder, **params), reference(folder)
    passages = theirs.encode(TEXTS, prompt=passage, normalize_embeddings=True)
    index = dense.build(pa.array(TEXTS), ours.settings, ours)
    assert_same(np.array(index["vector"].to_pylist()), passages)
    cosines = passages @ theirs.encode("when", prompt=query, normalize_embeddings=True)
    ranking = dense.search(index, ["when"], len(TEXTS), ours.settings, ours)
    np.testing.assert_allclose(ranking.score, sorted(cosines, reverse=True), atol=1e-4)


def test_a_model_that_states_no_pooling_needs_the_param(save):
    folder = save("cls")
    expected = reference(folder).encode(TEXTS)
    for name in ("modules.json", "1_Pooling/config.json"):
        (folder / name).unlink()
    with pytest.raises(UserError, match=r"Set index\.pooling"):
        embedder(folder).embed(TEXTS)
    assert_same(embedder(folder, pooling="cls").embed(TEXTS)[0], expected)


@pytest.mark.parametrize(
    ("options", "pooling_config", "params", "said"),
    [
        ({"dense": True}, {}, {}, "Dense module"),
        ({"similarity_fn_name": "dot"}, {}, {}, "ranks by dot"),
        ({}, {"include_prompt": False}, {}, "leaves prompts out"),
        ({}, {"pooling_mode": "attention"}, {}, "attention"),
        ({"export": {"outputs": ["sentence_embedding"]}}, {}, {"pooling": "cls"}, "by itself"),
        ({}, {}, {"max_tokens": 1000}, "lower index.max_tokens"),
    ],
)
def test_what_cannot_be_followed_is_refused(save, options, pooling_config, params, said):
    folder = save(**options)
    update(folder / "1_Pooling/config.json", **pooling_config)
    with pytest.raises(UserError, match=said):
        embedder(folder, **params).embed(["a long text " * 100])


def cache_as_the_first_release(embedder, text, vector):
    model = [None, embedder.settings.model_name, embedder.encoder.revision, None]
    embedder.cache.put({digest(model) + digest(text): np.array([*vector, 0], "<f4").tobytes()})


def test_vectors_that_were_cached_under_another_method_are_not_reused(save):
    ours = embedder(folder := save("cls"))
    cache_as_the_first_release(ours, TEXTS[0], np.eye(WIDTH)[0])
    assert_same(ours.embed(TEXTS)[0], reference(folder).encode(TEXTS))
    forced = embedder(folder, pooling="max")
    expected = forced.embed(TEXTS)[0]
    assert np.array_equal(Embedder(forced.settings, ours.cache).embed(TEXTS)[0], expected)


def test_the_default_models_cached_vectors_are_reused():
    ours = Embedder(IndexSettings("dense"), Cache(None))
    cache_as_the_first_release(ours, "text", [1, 0])
    assert ours.embed(["text"])[0].tolist() == [[1, 0]]


def test_an_index_that_was_built_under_another_method_is_refused(save):
    ours, chunks = embedder(save("cls")), pa.table({"text": TEXTS})
    index = build_index(chunks, ours.settings, lambda: ours.cache)
    index.tables["dense"] = index.tables["dense"].replace_schema_metadata(None)
    with pytest.raises(UserError, match="dvc repro --force"):
        search_index(index, chunks, {"q": "when"}, 1, lambda: ours.cache)
