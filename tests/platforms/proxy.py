"""An HTTP proxy that forwards to one loopback server and notes what went through it."""

import asyncio
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit


async def _pipe(reader, writer, seen):
    with suppress(ConnectionError):
        while chunk := await reader.read(65536):
            seen.extend(chunk)
            writer.write(chunk)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def proxy_to(url):
    upstream = urlsplit(url)
    requests = bytearray()
    connections = set()

    async def forward(reader, writer):
        connections.add(writer)
        head = await reader.readuntil(b"\r\n\r\n")
        requests.extend(head)
        far_reader, far_writer = await asyncio.open_connection(upstream.hostname, upstream.port)
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            far_writer.write(head)
        await asyncio.gather(_pipe(reader, far_writer, requests), _pipe(far_reader, writer, bytearray()))

    server = await asyncio.start_server(forward, "127.0.0.1", 0)
    try:
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", requests=requests)
    finally:
        server.close()
        for writer in connections:
            writer.close()
