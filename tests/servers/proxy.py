"""A loopback TCP proxy that can lose a server's reply."""

import asyncio
import threading
from contextlib import suppress


class Proxy:
    """`with Proxy(server.port) as proxy:` forwards `proxy.port` to the server, from a thread of its own."""

    def __init__(self, server_port):
        self.server_port = server_port
        self.cuts = 0
        self._marker = None
        self._listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self):
        self._thread.start()
        self._listening.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    def reroute(self, url):
        """The server's URL, through this proxy."""
        return url.replace(f":{self.server_port}", f":{self.port}")

    def cut_after(self, marker):
        """Pass on the next request that holds these bytes, and cut its connection in place of the reply."""
        self._marker = marker

    async def _serve(self):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        listener = await asyncio.start_server(self._join, "127.0.0.1", 0)
        self.port = listener.sockets[0].getsockname()[1]
        self._listening.set()
        await self._stopping.wait()
        listener.close()

    async def _join(self, from_client, to_client):
        doomed = False

        async def pass_requests():
            nonlocal doomed
            tail = b""
            with suppress(OSError):
                while chunk := await from_client.read(1 << 16):
                    if (marker := self._marker) is not None and marker in tail + chunk:
                        self._marker, doomed = None, True
                    tail = chunk[-256:]
                    to_server.write(chunk)
            to_server.close()

        with suppress(OSError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", self.server_port)
            requests = asyncio.create_task(pass_requests())
            try:
                while chunk := await from_server.read(1 << 16):
                    if doomed:
                        self.cuts += 1
                        break
                    to_client.write(chunk)
            finally:
                requests.cancel()
                to_server.transport.abort()
        to_client.close()
