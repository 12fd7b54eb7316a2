"""Time the store alone: batched writes, a search's read of the head, and loading a slice.

    python benchmarks/store.py [--subjects N] [--database postgresql://...]

It works in a gallery of its own, on random bytes the size of a flat print's template.
"""

import argparse
import os
import tempfile
import time

from ridgeline.runtime.settings import Settings
from ridgeline.store import Actor, Print, Put, Store, StoredGallery, Subject, Token

BATCH, TEMPLATE_BYTES, READS = 500, 1400, 1000
ACTOR = Actor("benchmark")


def measure(gallery: StoredGallery, subjects: int) -> None:
    prints = (Print(os.urandom(TEMPLATE_BYTES)),)
    start = time.perf_counter()
    for first in range(0, subjects, BATCH):
        batch = [Subject(f"s{n}", n % 5, prints) for n in range(first, first + BATCH)]
        gallery.write(
            [Put(subject, token=Token(os.urandom(16).hex(), 0)) for subject in batch], ACTOR
        )
    print(f"write  {gallery.head().subjects / (time.perf_counter() - start):10,.0f} subjects/s")

    start = time.perf_counter()
    heads = [gallery.head() for _ in range(READS)]
    print(f"head   {(time.perf_counter() - start) / READS * 1000:10.2f} ms")

    start = time.perf_counter()
    loaded = sum(map(len, gallery.load(heads[-1], 0, 1)))
    print(f"load   {loaded / (time.perf_counter() - start):10,.0f} subjects/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=200_000)
    parser.add_argument("--database", help="a PostgreSQL URL; by default, SQLite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = None if arguments.database else folder
        with Store.open(Settings.load(data=data, database=arguments.database)) as store:
            store.create_gallery("benchmark", ACTOR)
            try:
                measure(store.gallery("benchmark"), arguments.subjects)
            finally:
                store.drop_gallery("benchmark", ACTOR)
