"""Write the Python stubs for the protos, or with --check fail if those written are stale."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from grpc_tools import protoc

PROTOS = Path(__file__).parent
STUBS = PROTOS.parent / "clients/python/ridgeline_client/v1"


def generate() -> dict[str, str]:
    """The source of each stub, by file name."""
    files = sorted(PROTOS.glob("ridgeline/v1/*.proto"))
    services = [file for file in files if "\nservice " in file.read_text()]
    with TemporaryDirectory() as out:
        for kind, sources in ("python", files), ("pyi", files), ("grpc_python", services):
            if protoc.main(["protoc", f"-I{PROTOS}", f"--{kind}_out={out}", *map(str, sources)]):
                sys.exit(1)
        return {file.name: adapted(file) for file in Path(out).rglob("*_pb2*")}


def adapted(stub: Path) -> str:
    """protoc names modules after the proto package, but the stubs ship in the client's."""
    source = stub.read_text().replace("from ridgeline.v1 ", "from ridgeline_client.v1 ")
    return f"# mypy: ignore-errors\n{source}"


if __name__ == "__main__":
    fresh = generate()
    if "--check" not in sys.argv:
        for name, source in fresh.items():
            (STUBS / name).write_text(source)
    if fresh != {file.name: file.read_text() for file in STUBS.glob("*_pb2*")}:
        sys.exit("The stubs do not match the protos: run `make protos`.")
