"""The classifier's one call."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from ridgeline.classifier.analysis import Analyzer
from ridgeline.classifier.scans import Reading, read_scan
from ridgeline.formats.contents import NotSmall
from ridgeline.model import Model
from ridgeline.patterns.bins import bin_key
from ridgeline.patterns.ordering import Ordering, plan_search
from ridgeline.runtime import budget, metrics
from ridgeline.runtime.budget import Budget, Share
from ridgeline.runtime.jobs import Jobs, together
from ridgeline.template import MAGIC
from ridgeline_client.errors import BadInput, LimitExceeded
from ridgeline_client.limits import MAX_PRINTS, MAX_SCAN_BYTES
from ridgeline_client.status import to_message
from ridgeline_client.v1 import types_pb2
from ridgeline_client.v1.classifier_pb2 import Analysis, AnalyzeRequest, AnalyzeResponse

MAX_SCAN_NAME = 250  # characters kept, from the end, where a path says most
CORES_PER_LARGE_FILE = 4
LARGE_CALLS = 8  # that may wait for each thread that reads large files
ORDERINGS = {
    types_pb2.ORDERING_PROBABILITY: Ordering.PROBABILITY,
    types_pb2.ORDERING_SUMMED: Ordering.SUMMED,
    types_pb2.ORDERING_CORRECTED: Ordering.CORRECTED,
}

Place = tuple[int, int]  # which capture of a request, and which of its scans


@dataclass
class _Call:
    """What the scans of one request share."""

    request: AnalyzeRequest
    turn: AbstractAsyncContextManager[Any]  # on the threads for small files,
    large_turn: asyncio.Semaphore  # and on those for large ones
    place_in_queue: Share
    embedded: bool  # so its caller would rather wait than be refused
    reply_bytes: int = 0


class Classifier:
    """Its threads bound the pixels in memory: each decodes one file, and few take large ones."""

    def __init__(self, model: Model, threads: int) -> None:
        self._model, self._analyzer = model, Analyzer(model)
        self._jobs = Jobs(threads, "extract")
        self._bulk = asyncio.Semaphore(threads + 1)  # so that a probe never queues behind a batch
        self._large_threads = math.ceil(threads / CORES_PER_LARGE_FILE)
        self._large_jobs = Jobs(self._large_threads, "extract-large")
        self._large_calls = Budget(
            LARGE_CALLS * self._large_threads, "the classifier has all the large images it can take"
        )
        self.ready = False

    async def warm_up(self) -> None:
        await self._jobs.run(self._analyzer.warm_up)
        self.ready = True

    def close(self) -> None:
        for jobs in self._jobs, self._large_jobs:
            jobs.shutdown(wait=False, cancel_futures=True)

    async def Analyze(self, request: AnalyzeRequest, context: object = None) -> AnalyzeResponse:
        """Images get a thread each. Templates take less time than handing them to one."""
        slow = [
            (person, number)
            for person, capture in enumerate(request.captures)
            for number, scan in enumerate(capture.scans)
            if not scan.data.startswith(MAGIC)
        ]
        bulk = len(request.captures) > 1
        with self._large_calls.share() as place_in_queue:
            turns = self._bulk if bulk else nullcontext(), asyncio.Semaphore(self._large_threads)
            call = _Call(request, *turns, place_in_queue, embedded=context is None)
            extracted = await together(self._extract(call, place) for place in slow)
        done = dict(zip(slow, extracted, strict=True))
        analyses = (self._analysis(request, n, done) for n in range(len(request.captures)))
        if bulk:
            return await asyncio.to_thread(AnalyzeResponse, analyses=analyses)
        return AnalyzeResponse(analyses=analyses)

    async def _extract(self, call: _Call, place: Place) -> Reading | BadInput:
        try:
            try:
                async with call.turn:
                    return await self._run(self._jobs, call, place)
            except NotSmall:
                if not call.place_in_queue.held:
                    call.place_in_queue.take(1, force=call.embedded)
            async with call.large_turn:
                return await self._run(self._large_jobs, call, place)
        except BadInput as error:
            return type(error)(str(error))  # without its traceback, which holds the pixels

    async def _run(self, jobs: Jobs, call: _Call, place: Place) -> Reading:
        large = jobs is self._large_jobs
        try:
            with metrics.STAGE_SECONDS.labels("image").time():
                reading = await jobs.run(self._read, call.request, place, not large)
        finally:
            if large:
                budget.return_freed_memory_soon()
        if call.reply_bytes + reading.size > MAX_SCAN_BYTES:
            raise LimitExceeded(
                f"one request's prints and their images may take {MAX_SCAN_BYTES >> 20} MiB;"
                " send fewer at a time"
            )
        call.reply_bytes += reading.size
        budget.charge(reading.size)
        return reading

    def _read(self, request: AnalyzeRequest, place: Place, small_only: bool = False) -> Reading:
        person, number = place
        scans = request.captures[person].scans
        name = scans[number].name[-MAX_SCAN_NAME:] or f"scan {number + 1}" * (len(scans) > 1)
        return read_scan(self._analyzer, scans[number], name, request.images, small_only)

    def _analysis(
        self, request: AnalyzeRequest, person: int, done: dict[Place, Reading | BadInput]
    ) -> Analysis:
        try:
            readings = []
            for number in range(len(request.captures[person].scans)):
                reading = done.get((person, number)) or self._read(request, (person, number))
                if isinstance(reading, BadInput):
                    raise reading
                readings.append(reading)
            return self._summary(request, readings)
        except BadInput as error:
            return Analysis(error=to_message(error))

    def _summary(self, request: AnalyzeRequest, readings: Sequence[Reading]) -> Analysis:
        templates = [template for reading in readings for template in reading.templates]
        if len(templates) > MAX_PRINTS:
            raise LimitExceeded(f"{len(templates)} prints of one person; the limit is {MAX_PRINTS}")
        analysis = Analysis(
            prints=[found for reading in readings for found in reading.prints],
            notes=[note for reading in readings for note in reading.notes],
        )
        if not request.HasField("ordering"):
            analysis.bin = bin_key(templates)
            return analysis
        ordering = ORDERINGS.get(request.ordering, Ordering.LIKELIHOOD)
        own = request.positions not in (types_pb2.POSITIONS_SWAPPED_HANDS, types_pb2.POSITIONS_ANY)
        plan = plan_search(templates, ordering, own_positions=own, model=self._model)
        analysis.plan = plan.to_bytes()
        analysis.rounds.extend(plan.labels)
        return analysis
