"""Logs: one JSON object a line on stderr, each with its service and request id."""

import logging
import traceback
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from ridgeline.runtime import calls


class _Formatter(JsonFormatter):
    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        request_id = calls.current().request_id
        return log_data | {"request_id": request_id} if request_id else log_data

    def formatException(self, ei: Any) -> str:
        """Without the exception's message, in which a library may have quoted a print."""
        return "".join(traceback.format_tb(ei[2])) + ei[0].__name__


def start_logging(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Formatter(
            ["levelname", "message"],
            rename_fields={"levelname": "level"},
            static_fields={"service": service},
            timestamp="time",
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("ridgeline").setLevel(level.upper())
