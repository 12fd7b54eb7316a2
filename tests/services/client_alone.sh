#!/usr/bin/env bash
# Installs the client alone in a clean environment, then runs and type-checks a program with it.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv environment
environment/bin/pip install --quiet --constraint "$checkout/constraints.txt" \
  "$checkout/clients/python" mypy

cat > program.py <<'END'
from importlib.util import find_spec
from typing import assert_type

from ridgeline_client import AsyncClient, Client
from ridgeline_client.errors import BadInput
from ridgeline_client.results import DedupeProgress, Identification


async def typed(client: Client, asynchronous: AsyncClient) -> None:
    assert_type(client.identify("a.png", effort="fast"), Identification)
    assert_type(await asynchronous.identify("a.png"), Identification)
    assert_type(next(client.dedupe()), DedupeProgress)
    assert_type(await anext(asynchronous.dedupe()), DedupeProgress)
    client.identify("a.png", effort="quick")  # type: ignore[arg-type]


assert not (find_spec("numpy") or find_spec("ridgeline"))
try:
    Client().identify("missing.png")
except BadInput as error:
    print(error)
END
environment/bin/python program.py | grep missing.png
environment/bin/mypy --strict program.py
