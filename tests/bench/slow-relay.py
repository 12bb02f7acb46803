"""Passes a loopback port on to another and holds back each request, so that an app answers slowly.

usage: slow-relay.py PORT APP_PORT SECONDS
"""

import asyncio
import contextlib
import sys

port, app_port, delay = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])


async def copy(source, sink, pause):
    with contextlib.closing(sink), contextlib.suppress(ConnectionError):
        while data := await source.read(65536):
            await asyncio.sleep(pause)
            sink.write(data)
            await sink.drain()


async def relay(from_client, to_client):
    from_app, to_app = await asyncio.open_connection("127.0.0.1", app_port)
    await asyncio.gather(copy(from_client, to_app, delay), copy(from_app, to_client, 0))


async def main():
    server = await asyncio.start_server(relay, "127.0.0.1", port)
    await server.serve_forever()


asyncio.run(main())
