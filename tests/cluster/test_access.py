"""Every method of every service, with no credentials, wrong ones and another gallery's.

tests/services/test_scopes.py has what each scope allows.
"""

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode

from ridgeline.runtime import tls
from ridgeline.runtime.certificates import issue_for_cluster
from ridgeline.runtime.keys import Scope
from ridgeline.runtime.settings import Role
from ridgeline.store import Actor
from ridgeline_client.errors import Unauthenticated, Unavailable
from ridgeline_client.results import Caller
from ridgeline_client.v1 import classifier_pb2, coordinator_pb2, shard_pb2

REFUSALS = {StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED, StatusCode.UNAVAILABLE}


def methods(*modules):
    services = [each for module in modules for each in module.DESCRIPTOR.services_by_name.values()]
    found = [method for service in services for method in service.methods]
    return pytest.mark.parametrize("method", found, ids=lambda method: method.name)


def status(channel, path, request=b"", key=None):
    metadata = [("authorization", f"Bearer {key}")] if key else []
    try:
        list(channel.stream_stream(path)(iter([request]), metadata=metadata, timeout=30))
    except grpc.RpcError as failure:
        return failure.code()
    return StatusCode.OK


def path_of(method):
    return f"/{method.containing_service.full_name}/{method.name}"


@pytest.fixture(scope="module")
def public(cluster):
    credentials = grpc.ssl_channel_credentials(cluster.ca.read_bytes())
    with grpc.secure_channel(cluster.coordinators[0].settings.listen, credentials) as channel:
        yield channel


@pytest.fixture(scope="module")
def keys(cluster):
    made = {scope: cluster.new_key(f"only {scope}", scope) for scope in Scope}
    made["elsewhere"] = cluster.new_key("elsewhere", Scope.ADMIN, gallery="elsewhere")
    made["revoked"] = cluster.new_key("revoked", Scope.ADMIN)
    cluster.store.keys.revoke("revoked", Actor("test"))
    return made


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """The right names, signed by another authority."""
    issue_for_cluster(folder := tmp_path_factory.mktemp("foreign"))
    return folder


@methods(coordinator_pb2)
def test_a_public_method_needs_a_key_that_covers_its_gallery(public, keys, method):
    def call(key, gallery="not-there!"):
        request = GetMessageClass(method.input_type)(gallery=gallery)
        return status(public, path_of(method), request.SerializeToString(), key)

    for key in None, "rl_wrong", keys["revoked"]:
        assert call(key) == StatusCode.UNAUTHENTICATED
    elsewhere = StatusCode.OK if method.name == "GetCaller" else StatusCode.PERMISSION_DENIED
    for gallery in "", "default":
        assert call(keys["elsewhere"], gallery) == elsewhere
    assert call(keys[Scope.ADMIN]) not in REFUSALS


@methods(classifier_pb2, shard_pb2)
def test_an_inner_method_needs_a_coordinators_certificate(cluster, foreign, method):
    is_shard = method.containing_service.name == "ShardService"
    process = cluster.shards[0] if is_shard else cluster.classifier
    address = process.settings.listen
    name = [("grpc.ssl_target_name_override", tls.identity(process.role))]

    def call(folder=None):
        own = [(folder / file).read_bytes() for file in ("tls.key", "tls.crt")] if folder else []
        authority = (cluster.secrets / "shard/ca.crt").read_bytes()
        credentials = grpc.ssl_channel_credentials(authority, *own)
        with grpc.secure_channel(address, credentials, name) as channel:
            return status(channel, path_of(method))

    with grpc.insecure_channel(address) as plain:
        assert status(plain, path_of(method)) == StatusCode.UNAVAILABLE
    for folder in None, foreign / Role.COORDINATOR, cluster.secrets / "public":
        assert call(folder) == StatusCode.UNAVAILABLE  # the handshake fails
    for role in Role.CLASSIFIER, Role.SHARD:
        assert call(cluster.secrets / role) == StatusCode.PERMISSION_DENIED
    assert call(cluster.secrets / Role.COORDINATOR) not in REFUSALS


def test_health_is_open_and_reflection_is_not(public, keys):
    reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    assert status(public, "/grpc.health.v1.Health/Check") == StatusCode.OK
    assert status(public, reflection) == StatusCode.UNAUTHENTICATED
    assert status(public, reflection, key=keys[Scope.SEARCH]) == StatusCode.OK


def test_a_malformed_request_is_an_invalid_argument(public, keys):
    path = "/ridgeline.v1.CoordinatorService/Status"
    assert status(public, path, b"\xff\xff", keys[Scope.SEARCH]) == StatusCode.INVALID_ARGUMENT


def test_a_key_limited_to_a_gallery_sees_only_that_one_until_it_is_revoked(cluster):
    cluster.clients[0].create_gallery("clinic")
    key = cluster.new_key("clinic", Scope.ADMIN, gallery="clinic")
    with cluster.client(cluster.coordinators[1], api_key=key, gallery="clinic") as client:
        assert [gallery.name for gallery in client.galleries()] == ["clinic"]
        assert client.caller() == Caller("clinic", tuple(Scope), ("clinic",))
        cluster.store.keys.revoke("clinic", Actor("test"))
        with pytest.raises(Unauthenticated):
            client.status()


def test_the_coordinator_does_not_answer_without_tls(cluster):
    plain = cluster.client(cluster.coordinators[0], tls=False, retries=0)
    with plain, pytest.raises(Unavailable):
        plain.status()
