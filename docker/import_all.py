"""Import every module that the image must be able to run.

The build then fails if trim.sh has removed too much. It also leaves bytecode for just the modules
that are used: a container cannot write any, and bytecode for all would double their size.
"""

from importlib import import_module
from pkgutil import walk_packages

import ridgeline
from ridgeline.classifier.analysis import Analyzer

LEFT_OUT = ("ridgeline.lab.", "ridgeline.store.migrations.")
LOADED_LATER = (
    "alembic.command",
    "joblib",
    "openpyxl",
    "psycopg",
    "rich.progress",
    "ridgeline.lab.pictures",
    "ridgeline.lab.synthesis",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
    "uvicorn.protocols.http.httptools_impl",
    "uvloop",
)

for module in walk_packages(ridgeline.__path__, "ridgeline."):
    if not module.name.startswith(LEFT_OUT):
        import_module(module.name)
for name in LOADED_LATER:
    import_module(name)
Analyzer().warm_up()  # numba imports most of itself when it loads its first kernel
