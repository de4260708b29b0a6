import math
import random
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from ragpin.retrieval import lexical
from ragpin.retrieval.scored_chunks import contenders
from ragpin.retrieval.settings import IndexSettings

KINDS = ["bm25", "tfidf"]


def search(texts, query, depth=10, **settings):
    settings = IndexSettings(**settings)
    found = lexical.search(lexical.build(pa.array(texts), settings), [query], depth, settings)
    return dict(zip(found.chunk.tolist(), found.score.tolist(), strict=True))


def random_texts(seed):
    chance = random.Random(seed)
    words = [f"w{n}" for n in range(12)]
    return [" ".join(chance.choices(words, k=chance.randint(1, 9))) for _ in range(40)]


@pytest.mark.parametrize("seed", range(5))
def test_bm25_follows_its_formula(seed):
    query, *texts = random_texts(seed)
    counts = [Counter(text.split()) for text in texts]
    average = sum(count.total() for count in counts) / len(counts)

    def weight(word, doc):
        frequency = sum(word in count for count in counts)
        idf = math.log(1 + (len(counts) - frequency + 0.5) / (frequency + 0.5))
        return idf * doc[word] / (doc[word] + 1.2 * (0.25 + 0.75 * doc.total() / average))

    scores = {
        row: sum(weight(word, doc) for word in query.split()) for row, doc in enumerate(counts)
    }
    expected = {row: score for row, score in scores.items() if score}
    assert search(texts, query, 100) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_tfidf_is_scikit_learns_cosine(seed):
    _, *texts = random_texts(seed)
    model = TfidfVectorizer(sublinear_tf=True)
    cosines = (model.fit_transform(texts) @ model.transform(["w1 w2 w3"]).T).toarray().ravel()
    expected = {row: score for row, score in enumerate(cosines) if score}
    assert search(texts, "w1 w2 w3", 100, kind="tfidf") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("width", "depth"), [(7, 10), (4096, 3), (4128, 100), (50_000, 5)])
def test_the_best_are_those_of_a_full_sort(width, depth):
    scores = np.random.default_rng(width).integers(0, 900, (4, width)).astype(np.float32)
    found = contenders(scores, depth, 0, above=0).best(depth)
    expected = np.argsort(-scores, kind="stable")[:, :depth]
    assert found.chunk.tolist() == expected.ravel().tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_ties_go_to_the_earlier_chunk_at_any_depth(kind):
    texts = ["apple pear plum"] * 500 + ["apple"]
    assert list(search(texts, "apple", 4, kind=kind)) == [500, 0, 1, 2]
    query, *texts = random_texts(0)
    whole = list(search(texts * 5, query, 1000, kind=kind))
    assert all(list(search(texts * 5, query, k, kind=kind)) == whole[:k] for k in (1, 7, 30))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("text", "query"), [("a pear", "apple"), ("pear", "?"), ("…", "pear")])
def test_a_query_that_matches_nothing_returns_nothing(kind, text, query):
    assert search([text], query, kind=kind) == {}


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("Rotating KEYS?", "rotate a key", "delete an account"),
        ("日志保留多久", "审计日志会保留九十天。", "账单每月发送一次。"),
        ("パスワードの変更", "設定からパスワードを変更できます。", "請求書は毎月届きます。"),
        ("เปลี่ยนรหัสผ่าน", "คุณสามารถเปลี่ยนรหัสผ่านได้ที่หน้าตั้งค่า", "ใบแจ้งหนี้จะส่งทุกเดือน"),
        ("စာ", "မြန်မာစာ", "ကျောင်း"),
        ("비밀번호 변경", "설정에서 비밀번호를 변경하세요", "청구서는 매달 발송됩니다"),
        ("किताब", "मैंने किताबें पढ़ीं", "कातिब ने कुतुब देखा"),
        ("المدرسة", "ذهب إلى الْمَدْرَسَةِ", "أكل التفاحة"),
        ("пароль", "Смена пароля", "Оплата счетов"),
        ("λογαριασμός", "Πληρωμή λογαριασμού", "Αλλαγή κωδικού"),
        ("סיסמה", "שינוי הסיסמה", "תשלום חשבון"),
        ("istanbul", "İSTANBUL ofisi", "Ankara ofisi"),
        ("café", unicodedata.normalize("NFD", "le Café"), "le thé"),
        ("api", "使用API密钥", "使用密码"),
    ],
)
def test_any_script_works_by_default(query, right, wrong):
    assert next(iter(search([wrong, right], query))) == 1


def test_question_words_count_except_in_a_questions_opening():
    texts = ["what to do and how", "the ORDER clause", "the WHERE clause"]
    assert list(search(texts, "What’s a WHERE clause?")) == [2, 1]
    assert list(search(texts, "where")) == [2]
