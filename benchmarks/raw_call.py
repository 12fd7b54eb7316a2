"""Calls that are written straight to a socket, from a body that they all share.

gRPC's own client copies each request, so 128 of the largest would take 16 GiB.
"""

import asyncio
import re
from collections.abc import Mapping
from urllib.parse import unquote

from google.protobuf.message import Message
from h2 import events
from h2.connection import H2Connection

from ridgeline.runtime.settings import split_address

STREAM = 1
GRPC = {"content-type": "application/grpc", "te": "trailers"}
CHUNK = 1 << 18
WINDOW = 1 << 24


def framed(message: Message) -> memoryview:
    content = message.SerializeToString()
    return memoryview(len(content).to_bytes(5) + content)


async def grpc(
    address: str, path: str, body: memoryview, headers: Mapping[str, str]
) -> tuple[int, str]:
    """The status and its message, on a new connection. The replies are read and dropped."""
    reader, writer = await asyncio.open_connection(*split_address(address), limit=WINDOW)
    session = H2Connection()
    session.initiate_connection()
    start = {":method": "POST", ":scheme": "http", ":authority": address, ":path": path}
    session.send_headers(STREAM, list((start | GRPC | dict(headers)).items()))
    session.increment_flow_control_window(WINDOW)
    session.increment_flow_control_window(WINDOW, STREAM)
    try:
        while True:
            room = min(session.local_flow_control_window(STREAM), len(body))
            while room:
                size = min(room, session.max_outbound_frame_size)
                session.send_data(STREAM, bytes(body[:size]), end_stream=size == len(body))
                body, room = body[size:], room - size
            writer.write(session.data_to_send())
            if not (received := await reader.read(WINDOW)):
                return -1, "the connection was closed"
            for event in session.receive_data(received):
                if isinstance(event, events.DataReceived):
                    session.acknowledge_received_data(event.flow_controlled_length, STREAM)
                elif isinstance(event, events.ResponseReceived | events.TrailersReceived):
                    found = {name.decode(): value.decode() for name, value in event.headers}
                    if "grpc-status" in found:
                        return int(found["grpc-status"]), unquote(found.get("grpc-message", ""))
                elif isinstance(event, events.StreamReset):
                    return -1, "the stream was reset"
    finally:
        writer.transport.abort()


async def http(
    address: str, path: str, body: memoryview, headers: Mapping[str, str]
) -> tuple[int, str]:
    """The status and the start of the reply, which may come before the body has been sent."""

    async def upload() -> None:
        for start in range(0, len(body), CHUNK):
            writer.write(body[start : start + CHUNK])
            await writer.drain()

    reader, writer = await asyncio.open_connection(*split_address(address))
    fields = {**headers, "host": address, "content-length": len(body)}
    lines = [
        f"POST {path} HTTP/1.1",
        *(f"{k}: {v}" for k, v in fields.items()),
    ]
    writer.write("\r\n".join([*lines, "", ""]).encode())
    uploading = asyncio.create_task(upload())
    try:
        head, _, start = (await reader.read(CHUNK)).partition(b"\r\n\r\n")
        status = int(head.split()[1])
        left = int(re.search(rb"content-length: (\d+)", head)[1]) - len(start)
        while left > 0 and (more := await reader.read(CHUNK)):
            left -= len(more)
        return status, start.decode(errors="replace")
    except (OSError, IndexError) as error:
        return -1, repr(error)
    finally:
        uploading.cancel()
        await asyncio.gather(uploading, return_exceptions=True)
        writer.transport.abort()
