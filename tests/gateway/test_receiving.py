import asyncio
from contextlib import ExitStack
from types import SimpleNamespace

from ridgeline.gateway.receiving import receive_body
from ridgeline.runtime.budget import MIB, memory_budget
from ridgeline_client.errors import Overloaded


def test_an_upload_that_is_let_in_is_not_refused_for_later_ones():
    memory, chunk, chunks = memory_budget(200), bytes(MIB // 2), 40

    async def upload(name):
        left = chunks

        async def receive():
            nonlocal left
            await asyncio.sleep(0)
            left -= 1
            return {"type": "http.request", "body": chunk, "more_body": left > 0}

        async def caller():
            return SimpleNamespace(name=name)

        state = SimpleNamespace(client=SimpleNamespace(caller=caller))
        headers = {"content-length": chunks * len(chunk)}
        request = SimpleNamespace(headers=headers, receive=receive, state=state)
        with ExitStack() as shares:
            try:
                return len(await receive_body(request, memory, shares))
            except Overloaded:
                return f"refused after {chunks - left} chunks"

    async def together():
        return await asyncio.gather(*map(upload, "abcd"))

    assert set(asyncio.run(together())) == {chunks * len(chunk), "refused after 3 chunks"}
    assert memory.used == 0
