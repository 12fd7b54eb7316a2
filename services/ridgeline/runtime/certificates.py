"""Issuing certificates, for installations that have no authority of their own."""

import ipaddress
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from ridgeline.runtime import tls
from ridgeline.runtime.files import write_private
from ridgeline.runtime.settings import CLUSTER

VALID = timedelta(days=3650)
CLOCK_SKEW = timedelta(hours=1)


def issue_for_cluster(folder: Path) -> list[Path]:
    return issue({folder / role: [tls.identity(role)] for role in CLUSTER})


def issue(names_by_folder: Mapping[Path, Sequence[str]]) -> list[Path]:
    """Fill each folder from one new authority, whose key is then thrown away."""
    signer = ec.generate_private_key(ec.SECP256R1())
    authority = _draft("Ridgeline", signer, is_authority=True).sign(signer, hashes.SHA256())
    written = []
    for folder, names in names_by_folder.items():
        key = ec.generate_private_key(ec.SECP256R1())
        alternatives = x509.SubjectAlternativeName(map(_general_name, names))
        draft = _draft(folder.name, key, is_authority=False).add_extension(alternatives, False)
        for name, content in {
            tls.AUTHORITY: authority.public_bytes(Encoding.PEM),
            tls.CERTIFICATE: draft.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM),
            tls.PRIVATE_KEY: key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        }.items():
            write_private(folder / name, content)
            written.append(folder / name)
    return written


def _draft(
    subject: str, key: ec.EllipticCurvePrivateKey, is_authority: bool
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    return x509.CertificateBuilder(
        issuer_name=_common_name("Ridgeline"),
        subject_name=_common_name(subject),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - CLOCK_SKEW,
        not_valid_after=now + VALID,
    ).add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)


def _common_name(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name.encode("idna").decode())
