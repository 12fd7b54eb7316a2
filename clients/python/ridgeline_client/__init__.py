"""The client for Ridgeline. Results are in `ridgeline_client.results`, errors in `.errors`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ridgeline_client.errors import RidgelineError

__all__ = ["AsyncClient", "Check", "Client", "Enrolled", "Enrollment", "RidgelineError", "Scan"]

if TYPE_CHECKING:
    from ridgeline_client.client import AsyncClient, Client
    from ridgeline_client.inputs import Check, Enrolled, Enrollment, Scan
else:

    def __getattr__(name: str) -> Any:
        """Import on first use, so that code which needs only the errors does not load gRPC."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "client" if name.endswith("Client") else "inputs"
        return getattr(import_module(f"{__name__}.{module}"), name)
