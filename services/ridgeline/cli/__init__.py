"""The `ridgeline` command. Its modules import heavy libraries only inside their commands."""

import io
import os
import sys

from ridgeline_client.errors import RidgelineError


def main() -> None:
    # Our own threads fill the cores, and a threaded BLAS only spins on such small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ridgeline.cli.app import app
    from ridgeline.cli.output import Output

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that its encoding lacks
    try:
        app(prog_name="ridgeline")
    except RidgelineError as error:
        Output(json="--json" in sys.argv).error(error)
        sys.exit(1)
