"""The classifier and the shards as the coordinator sees them, in its process or over gRPC."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

import grpc

from ridgeline.runtime import budget, calls
from ridgeline_client.connection import Connection
from ridgeline_client.status import from_rpc
from ridgeline_client.v1.classifier_pb2 import AnalyzeRequest, AnalyzeResponse
from ridgeline_client.v1.shard_pb2 import (
    CompareRequest,
    CompareResponse,
    DescribeRequest,
    DescribeResponse,
    SearchEachRequest,
    SearchEachResponse,
    SearchRequest,
    SearchResponse,
)


class ClassifierPeer(Protocol):
    async def Analyze(self, request: AnalyzeRequest, /) -> AnalyzeResponse: ...


class ShardPeer(Protocol):
    def Search(
        self, requests: AsyncIterator[SearchRequest], /
    ) -> AsyncGenerator[SearchResponse, None]: ...

    async def SearchEach(self, request: SearchEachRequest, /) -> SearchEachResponse: ...

    async def Compare(self, request: CompareRequest, /) -> CompareResponse: ...

    async def Describe(self, request: DescribeRequest, /) -> DescribeResponse: ...


class Remote:
    """A connection that behaves like the servicer behind it: it raises that servicer's errors."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.connection, self._name = connection, name

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)

    async def Search(self, requests: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
        with self._stub() as stub:
            responses = stub.Search(requests, metadata=calls.onward())
            try:
                while (response := await responses.read()) is not grpc.aio.EOF:
                    yield response
            finally:
                responses.cancel()

    async def _call(self, method: str, request: Any) -> Any:
        size = calls.REQUEST_BYTES, str(request.ByteSize())
        with self._stub() as stub:
            response = await getattr(stub, method)(request, metadata=(*calls.onward(), size))
        budget.charge(response.ByteSize())
        return response

    @contextmanager
    def _stub(self) -> Iterator[Any]:
        try:
            with self.connection.stub() as stub:
                yield stub
        except grpc.RpcError as failure:
            raise from_rpc(failure, self._name) from None
