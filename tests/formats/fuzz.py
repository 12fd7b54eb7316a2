"""Coverage-guided fuzzing of one parser, which must raise nothing but BadInput. It needs atheris.

    python tests/formats/samples.py CORPUS
    python tests/formats/fuzz.py CORPUS/wsq -max_total_time=600 -timeout=20

The folder's name picks the parser, and the other arguments are libFuzzer's.
"""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": f"{sys.argv[1]}/../kernels"}

    from ridgeline.formats import manifest, reader, signatures, wsq
    from ridgeline.template import Template
    from ridgeline_client.errors import BadInput

    PARSER = Path(sys.argv[1]).name
    FORMATS = {"minutiae": ["FMR"], "image-record": ["FIR"], "transaction": ["NIST"]}
    FORMATS |= {"image": [*signatures.IMAGES.keys() - {"WSQ"}], "wsq": ["WSQ"], "xyt": ["XYT", ""]}

    def parse(data):
        with suppress(BadInput):
            if PARSER == "manifest":
                (path := Path(scratch, "manifest.csv")).write_bytes(data)
                manifest.read_manifest(path)
            elif PARSER == "template":
                Template.from_bytes(data)
            elif signatures.format_of(data) in FORMATS[PARSER]:
                for view in reader.read(data).views:
                    view.template((500, 500)).to_bytes()

    wsq.warm_up()  # numba cannot compile instrumented bytecode
    for module in [module for name, module in sys.modules.items() if name.startswith("ridgeline.")]:
        for owner in (module, *(v for v in vars(module).values() if isinstance(v, type))):
            for function in vars(owner).values():
                if getattr(function, "__module__", "") == module.__name__ and hasattr(
                    function, "__closure__"
                ):
                    atheris.instrument_func(function)
    atheris.Setup(sys.argv, atheris.instrument_func(parse))
    atheris.Fuzz()
