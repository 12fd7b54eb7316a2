"""Coverage-guided fuzzing of one parser, which must raise nothing but BadInput. It needs atheris.

    python tests/formats/samples.py CORPUS
    python tests/formats/fuzz.py CORPUS/wsq -max_total_time=600 -timeout=20

The folder's name picks the parser, or several joined by `+`. The other arguments are libFuzzer's.
"""

import io
import os
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": f"{sys.argv[1]}/../kernels"}

    from ridgeline.formats import manifest, reader, signatures, units, wsq
    from ridgeline_client.errors import BadInput

    PARSERS = Path(sys.argv[1]).name.split("+")
    FORMATS = {
        "minutiae": ["FMR"],
        "image-record": ["FIR"],
        "transaction": ["NIST"],
        "image": [*signatures.IMAGES.keys() - {"WSQ"}],
        "wsq": ["WSQ"],
        "xyt": ["XYT", ""],
        "template": ["RLT"],
        "wrapper": ["BASE64", "PIV", "TLV", "BIR"],
    }
    WANTED = {name for parser in PARSERS for name in FORMATS.get(parser, ())}

    def as_workbook(data):
        """A change to a zip file fails its checksum, so the fuzzer changes the XML inside."""
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for part in data.split(b"\0")[1:]:
                name, _, content = part.partition(b"\n")
                archive.writestr(name[:99].decode(errors="replace") or "-", content)
        return file.getvalue()

    def parse(data):
        with suppress(BadInput):
            if "manifest" in PARSERS:
                path = Path(scratch, "manifest")
                path.write_bytes(as_workbook(data) if data.startswith(b"\0") else data)
                manifest.read_manifest(path)
            elif signatures.format_of(data) in WANTED:
                contents = reader.read(data)
                for view in contents.views:
                    view.template(units.resolution_of(view, contents)).to_bytes()
            elif "raw" in PARSERS and len(data) > 2:
                reader.read(data[2:], (data[0], data[1]))

    warnings.filterwarnings("ignore", "Duplicate name")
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
