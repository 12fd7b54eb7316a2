#!/usr/bin/env bash
# Installs Ridgeline outside the checkout, from a wheel and from a git URL, and runs the demo.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

demo_from() {
  "${PYTHON:-python3}" -m venv --clear environment
  environment/bin/pip install --quiet --constraint "$checkout/constraints.txt" "$1"
  environment/bin/ridgeline demo
}

demo_from "git+file://$checkout"
environment/bin/pip wheel --quiet --no-deps --wheel-dir . "$checkout"
demo_from ./ridgeline-*.whl
