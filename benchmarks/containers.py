"""What the image adds to its base, and how soon a container is ready and stops. Needs `make image`.

Each container has an empty gallery, a read-only root and no network.
"""

import os
import subprocess
import time

IMAGE = os.environ.get("RIDGELINE_IMAGE", "ridgeline:local")
BASE = "python:3.11-slim-bookworm"
# What follows `serve`, and the output that says that it is ready.
SERVICES = {
    "coordinator": '"message": "ready"',
    "classifier": '"message": "ready"',
    "shard": '"message": "ready"',
    "gateway": "listening on",
    "--http=127.0.0.1:8080": "Ridgeline is ready",  # all four in one container
}


def docker(*arguments: str) -> str:
    return subprocess.check_output(["docker", *arguments], text=True).strip()


def megabytes(image: str) -> float:
    return int(docker("image", "inspect", "--format={{.Size}}", image)) / 1e6


def start_and_stop(service: str, ready: str) -> tuple[float, float]:
    confined = "--read-only", "--network=none", "--tmpfs=/tmp"
    container = docker("create", *confined, IMAGE, "serve", service, "--data=/tmp/gallery")
    try:
        start = time.perf_counter()
        with subprocess.Popen(
            ["docker", "start", "--attach", container],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as attached:
            assert attached.stdout and any(ready in line for line in attached.stdout)
            started = time.perf_counter()
            docker("stop", "--timeout=90", container)
            return started - start, time.perf_counter() - started
    finally:
        docker("rm", "--force", container)


def main() -> None:
    print(f"the image adds {megabytes(IMAGE) - megabytes(BASE):.0f} MB")
    for service, ready in SERVICES.items():
        starting, stopping = start_and_stop(service, ready)
        print(f"serve {service:22} ready in {starting:4.1f} s, stopped in {stopping:.1f} s")


if __name__ == "__main__":
    main()
