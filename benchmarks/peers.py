"""What the benchmarks run beside, each in a Python that has its packages. Neither is a dependency.

python peers.py minilm                  serves the multilingual MiniLM on loopback, and prints its port
python peers.py mem0-search URL FOLDER  reads a JSON list of notes, then queries, and prints each search's seconds
python peers.py mem0-add URL FOLDER     reads a JSON list of agents, then rules, and prints each rule's seconds
"""

import json
import os
import random
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WIDTH = 384


def embeddings_server(vectors_for):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            body = json.dumps({"data": [{"index": at, "embedding": one} for at, one in enumerate(vectors_for(texts))]})
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


@contextmanager
def instant_embeddings():
    """The URL of an endpoint that runs no model, so that none is timed."""
    with embeddings_server(lambda texts: [list(random.Random(text).randbytes(WIDTH)) for text in texts]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def minilm():
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(1)
    model = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    server = embeddings_server(lambda texts: model.encode(texts).tolist())
    print(server.server_port, flush=True)
    server.serve_forever()


@contextmanager
def mem0(url, folder):
    def refuse_other_hosts(event, arguments):
        if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
            raise OSError("loopback only")

    sys.addaudithook(refuse_other_hosts)
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder, "NO_PROXY": "127.0.0.1"}
    os.environ.pop("OPENROUTER_API_KEY", None)
    from mem0 import Memory

    stub = {"provider": "openai", "config": {"model": "stub", "api_key": "unused", "openai_base_url": url}}
    store = {
        "provider": "qdrant",
        "config": {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": WIDTH},
    }
    memory = Memory.from_config(
        {"embedder": stub, "llm": stub, "vector_store": store, "history_db_path": f"{folder}/history.db"}
    )
    yield memory
    memory.vector_store.client.close()


def mem0_search(url, folder):
    with mem0(url, folder) as memory:
        for note in json.loads(input()):
            memory.add(note, user_id="owner", infer=False)
        for query in sys.stdin:
            started = time.perf_counter()
            assert memory.search(json.loads(query), filters={"user_id": "owner"}, top_k=10)["results"]
            print(time.perf_counter() - started, flush=True)


def mem0_add(url, folder):
    with mem0(url, folder) as memory:
        agents = json.loads(input())
        for rule in map(json.loads, sys.stdin):
            started = time.perf_counter()
            for agent in agents:
                assert memory.add(rule, agent_id=agent, infer=False)["results"]
            print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    {"minilm": minilm, "mem0-search": mem0_search, "mem0-add": mem0_add}[sys.argv[1]](*sys.argv[2:])
