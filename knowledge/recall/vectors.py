"""Semantic matches. Items are embedded in the background, and a query never waits long for its own vector."""

import logging
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

from knowledge.recall.access import is_shareable
from knowledge.recall.index import Index, IndexUnavailable
from relay.base.model import Endpoint, embed
from relay.files.signature import Signature, signature
from relay.rules.private import PrivateTexts
from relay.store.database import DatabaseUnavailable

_MAX_ITEMS = 30_000  # The newest. Their vectors are held in memory.
_BATCH_TEXTS = 10  # The most that some providers take.
_TEXTS_PER_PASS = 2_000
_FAILURE_PAUSE_SECONDS = 30.0
_MAX_CONCURRENT_QUERIES = 4
_MAX_NEAREST_ITEMS = 60
_MIN_SIMILARITY = 0.25
_ITEM = "SELECT path, text, whole FROM items WHERE id = ?"

log = logging.getLogger(__name__)
Vectors = NDArray[np.float32]


class VectorIndex:
    """The embeddings of the indexed items, and the search for those nearest to a query."""

    def __init__(self, index: Index, endpoint: Endpoint, private: Callable[[], PrivateTexts]) -> None:
        self._index, self._endpoint, self._private = index, endpoint, private
        self._loaded: tuple[list[int], Vectors] = [], np.zeros((0, 0), np.float32)
        self._width = 0
        """The dimensions of the endpoint's last answer. If it changes, another model has taken the name."""
        self._done_for: tuple[Signature, int] | None = None
        self._paused_until = 0.0
        self._worker: threading.Thread | None = None
        self._queries = threading.Semaphore(_MAX_CONCURRENT_QUERIES)
        self._closed = False

    def update(self, timeout: float) -> None:
        if not (self._worker and self._worker.is_alive()):
            if self._state() == self._done_for or self._is_paused():
                return
            self._worker = threading.Thread(target=self._work, name="embed", daemon=True)
            self._worker.start()
        self._worker.join(timeout)

    def close(self) -> None:
        self._closed = True

    def start_query(self, query: str, timeout: float) -> Callable[[], dict[int, float]]:
        """Starts now. The result gives similarity by digest, or nothing if `timeout` has run out since."""
        if not self._loaded[0] or self._is_paused() or not self._queries.acquire(blocking=False):
            return dict
        answer, deadline = Future[dict[int, float]](), time.monotonic() + timeout

        def work() -> None:
            try:
                answer.set_result(self._closest(query))
            finally:
                self._queries.release()

        def result() -> dict[int, float]:
            try:
                return answer.result(max(0.0, deadline - time.monotonic()))
            except TimeoutError:
                return {}

        threading.Thread(target=work, name="embed query", daemon=True).start()
        return result

    def _closest(self, query: str) -> dict[int, float]:
        """Each model has its own range of cosines, so they are measured from that of the usual item."""
        asked, (digests, matrix) = self._embedded([query]), self._loaded
        if asked is None or asked.shape[1] != matrix.shape[1]:
            return {}
        cosines = np.einsum("ij,j->i", matrix, asked[0])  # Not `@`, whose threads spin on after it.
        usual = float(np.sort(cosines)[(len(cosines) - 1) // 2])
        similarity = (cosines - usual) / max(1 - usual, 0.05)
        nearest = np.argsort(-similarity)[:_MAX_NEAREST_ITEMS]
        return {digests[at]: float(similarity[at]) for at in nearest if similarity[at] >= _MIN_SIMILARITY}

    def _work(self) -> None:
        try:
            while not self._closed:
                state = self._state()
                if not (missing := self._load()):
                    self._done_for = state
                    return
                if self._is_paused():
                    return
                random.shuffle(missing)  # A text that the endpoint refuses must not always come first.
                self._embed_and_store(missing)
        except (IndexUnavailable, DatabaseUnavailable) as error:
            log.warning("%s", error)

    def _load(self) -> list[tuple[int, str]]:
        """Load the stored vectors, and return the newest texts that have none and are not private."""
        name, held, private = self._endpoint.name, dict(zip(*self._loaded, strict=True)), self._private()
        with self._index.opened() as db:
            newest = db.execute("SELECT digest, id FROM items ORDER BY id DESC LIMIT ?", (_MAX_ITEMS,))
            vectors, missing, width = dict[int, Vectors](), list[tuple[int, str]](), self._width
            for digest, number in dict(newest).items():
                vector = held.get(digest)
                if vector is None or len(vector) != (width or len(vector)):
                    row = db.execute("SELECT vector FROM vectors WHERE model = ? AND digest = ?", (name, digest))
                    stored = (row.fetchone() or (b"",))[0]
                    vector = np.frombuffer(stored, np.float16, len(stored) // 2).astype(np.float32)
                width = width or len(vector)
                if 0 < len(vector) == width:
                    vectors[digest] = vector
                elif len(missing) < _TEXTS_PER_PASS:
                    path, text, whole = db.execute(_ITEM, (number,)).fetchone()
                    if is_shareable(private, path, text, whole):
                        missing.append((digest, text))
        self._loaded = list(vectors), np.array(list(vectors.values()), np.float32).reshape(len(vectors), width)
        return missing

    def _embed_and_store(self, missing: list[tuple[int, str]]) -> None:
        name, width = self._endpoint.name, self._width
        for start in range(0, len(missing), _BATCH_TEXTS):
            digests, texts = zip(*missing[start : start + _BATCH_TEXTS], strict=True)
            vectors = self._embedded(list(texts))
            if vectors is None or self._closed:
                return
            pairs = zip(digests, vectors.astype(np.float16), strict=True)
            rows = [(name, digest, vector.tobytes()) for digest, vector in pairs]
            with self._index.opened(write=True) as db:
                db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
            if self._width != (width := width or self._width):  # It may never settle.
                self._paused_until = time.monotonic() + _FAILURE_PAUSE_SECONDS
                return
        with self._index.opened(write=True) as db:
            db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM items)")

    def _embedded(self, texts: list[str]) -> Vectors | None:
        answer = embed(self._endpoint, texts)
        if answer is None:
            self._paused_until = time.monotonic() + _FAILURE_PAUSE_SECONDS
            return None
        vectors = np.array(answer)
        self._width = vectors.shape[1]
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12), np.float32)

    def _state(self) -> tuple[Signature, int]:
        return signature(self._index.path), self._width

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until
