"""The classifier and the shards as the coordinator sees them, in its process or over gRPC."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any, Protocol

import grpc

from ridgeline.runtime import calls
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
    """A stub that behaves like the servicer behind it: it raises that servicer's errors."""

    def __init__(self, stub: Any, name: str) -> None:
        self._stub, self._name = stub, name

    def __getattr__(self, method: str) -> Any:
        rpc = getattr(self._stub, method)

        async def call(request: Any) -> Any:
            try:
                return await rpc(request, metadata=calls.onward())
            except grpc.RpcError as failure:
                raise from_rpc(failure, self._name) from None

        async def stream(requests: AsyncIterator[Any]) -> AsyncGenerator[Any, None]:
            responses = rpc(requests, metadata=calls.onward())
            try:
                while (response := await responses.read()) is not grpc.aio.EOF:
                    yield response
            except grpc.RpcError as failure:
                raise from_rpc(failure, self._name) from None
            finally:
                responses.cancel()

        return stream if isinstance(rpc, grpc.aio.StreamStreamMultiCallable) else call
