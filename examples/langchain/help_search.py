"""A LangChain retriever, and the one function that ragpin needs beside it."""

from pathlib import Path

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from sklearn.feature_extraction.text import HashingVectorizer

CORPUS = Path("data/corpus")


class HashedWords(Embeddings):
    vectorizer = HashingVectorizer(n_features=1024, stop_words="english")

    def embed_documents(self, texts):
        return self.vectorizer.transform(texts).toarray().tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


pages = [
    Document(path.read_text("utf-8"), metadata={"source": path.relative_to(CORPUS).as_posix()})
    for path in sorted(CORPUS.rglob("*.md"))
]
chunks = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50).split_documents(pages)
store = InMemoryVectorStore.from_documents(chunks, HashedWords())


def retrieve(query, k):
    found = store.as_retriever(search_kwargs={"k": k}).invoke(query)
    return [{"doc_id": hit.metadata["source"], "text": hit.page_content} for hit in found]
