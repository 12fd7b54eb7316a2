"""TLS from a folder laid out as a Kubernetes secret: tls.crt, tls.key and ca.crt."""

from pathlib import Path

import grpc

from ridgeline.runtime.settings import Role
from ridgeline_client.errors import Misconfigured

CERTIFICATE, PRIVATE_KEY, AUTHORITY = "tls.crt", "tls.key", "ca.crt"


def identity(role: Role) -> str:
    """The name in a service's certificate, wherever the service runs."""
    return f"{role}.ridgeline.internal"


def first_name(folder: Path) -> str:
    """A host that the folder's certificate is for."""
    from cryptography import x509

    try:
        extensions = x509.load_pem_x509_certificate(_read(folder / CERTIFICATE)).extensions
        return str(extensions.get_extension_for_class(x509.SubjectAlternativeName).value[0].value)
    except (ValueError, x509.ExtensionNotFound):
        raise Misconfigured(f"{folder / CERTIFICATE} is not a certificate for a host") from None


def server_credentials(folder: Path, mutual: bool) -> grpc.ServerCredentials:
    return grpc.ssl_server_credentials(
        [(_read(folder / PRIVATE_KEY), _read(folder / CERTIFICATE))],
        root_certificates=_read(folder / AUTHORITY) if mutual else None,
        require_client_auth=mutual,
    )


def channel_credentials(folder: Path) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(
        *(_read(folder / name) for name in (AUTHORITY, PRIVATE_KEY, CERTIFICATE))
    )


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Misconfigured(f"{path}: cannot read it for TLS: {error.strerror}") from None
