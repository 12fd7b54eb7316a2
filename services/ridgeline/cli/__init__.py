"""The `ridgeline` command. Its modules import heavy libraries only inside their commands."""

import io
import os
import sys

from ridgeline.cli import signals


def main() -> None:
    serving = sys.argv[1:2] == ["serve"]
    if serving:
        signals.exit_on_stop()
    else:
        signals.limit_clean_up()
    # Our own threads fill the cores, and a threaded BLAS only spins on such small matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from ridgeline.cli.app import app
    from ridgeline.cli.output import Output, note_compiling
    from ridgeline_client.errors import Misconfigured, RidgelineError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that its encoding lacks
    if not serving:  # a service has its log
        note_compiling()
    output = Output(json="--json" in sys.argv)
    try:
        app(prog_name="ridgeline")
    except RidgelineError as error:
        output.error(error)
        sys.exit(1)
    except ModuleNotFoundError as error:
        advice = "install Ridgeline with pip, as its container image leaves out the lab's libraries"
        output.error(Misconfigured(f"this command needs the module {error.name}; {advice}"))
        sys.exit(1)
