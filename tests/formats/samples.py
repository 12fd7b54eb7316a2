"""Writes prints in each format, independently of the readers. As a script, seeds the fuzzer."""

import io
import struct
import sys
from pathlib import Path

import nistitl
import numpy as np
import wsq  # noqa: F401  (teaches Pillow to write WSQ)
from PIL import Image

from ridgeline.template import Template, minutiae_of

# x, y, degrees, kind, quality
MINUTIAE = [(100, 14, 90, 1, 90), (164, 17, 270, 2, 80), (55, 118, 0, 0, 70), (60, 200, 180, 1, 1)]


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image.copy()
    image.save(file, kind, **options)
    return file.getvalue()


def image_forms(pixels):
    """One picture as users might have it: the file, and the options that it needs."""
    image, (height, width) = Image.fromarray(pixels), pixels.shape
    black, white = np.zeros_like(pixels), np.full_like(pixels, 255)
    turned = Image.Exif()
    turned[0x0112] = 6
    shuffled = Image.fromarray(pixels * np.uint8(77))  # indices that are not grey levels
    shuffled.putpalette(np.repeat(np.argsort(np.arange(256) * 77 % 256), 3).tolist())
    doubled = image.resize((2 * width, 2 * height), Image.Resampling.BICUBIC)
    files = {
        **{k.lower(): saved(image, k) for k in ("PNG", "TIFF", "BMP", "JPEG2000", "PPM", "WSQ")},
        "jpeg": saved(image, "JPEG", quality=90),
        "1-bit": saved(image.point(lambda v: 255 * (v > 128)).convert("1"), "TIFF"),
        "16-bit": saved(pixels.astype(np.uint16) * 257),
        "12-bit": saved(pixels.astype(np.uint16) * 16, "TIFF"),
        "16-bit-pgm": saved(pixels.astype(np.uint16) * 257, "PPM"),
        "palette": saved(shuffled),
        "colour": saved(np.dstack([pixels, pixels, white])),
        "black-alpha": saved(np.dstack([black, ~pixels])),
        "white-alpha": saved(np.dstack([white, white, white, ~pixels])),
        "exif": saved(np.rot90(pixels), "JPEG", quality=90, exif=turned),
        "exif-tiff": saved(np.rot90(pixels), "TIFF", exif=turned),
        "exif-png": saved(np.rot90(pixels), "PNG", exif=turned),
        "negative": saved(~pixels),
        "tagged-72": saved(image, dpi=(72, 72)),
        "1000-ppi": saved(doubled, dpi=(1000, 1000)),
        "blank-first-page": saved(white, "TIFF", save_all=True, append_images=[image.copy()]),
        "iso-image-2005": image_record_2005([pixels]),
        "ansi-381": image_record_2005([pixels], product=bytes(4)),
        "iso-image-2011": image_record_2011(saved(image), pixels.shape),
        "type-4": transaction(type_4(pixels, 2)),
        "type-14": transaction(type_14(pixels, 2)),
    }
    even = pixels[:, : width // 2 * 2]
    return {name: (data, {}) for name, data in files.items()} | {
        "1000-ppi-stated": (saved(doubled), {"ppi": 1000}),
        "raw": (pixels.tobytes() + bytes(40), {"size": (width, height)}),
        "raw-4-bit": (
            (even[:, ::2] & 0xF0 | even[:, 1::2] >> 4).tobytes(),
            {"size": even.shape[::-1]},
        ),
    }


def template(rows=MINUTIAE, **fields):
    x, y, degrees, kind, quality = np.array(rows, float).reshape(-1, 5).T
    minutiae = minutiae_of(x, y, np.radians(degrees), kind, quality / 100)
    return Template(minutiae, 400, 500, **fields)


def _packed(steps, size=6):
    return b"".join(
        struct.pack(">HHBB", kind << 14 | x, y, degrees * steps // 360, quality)[:size]
        for x, y, degrees, kind, quality in MINUTIAE
    )


def _representation(body):
    details = b"\xff" * 9 + bytes(5) + b"\1" + bytes(5) + b"\1" + bytes(3)
    return struct.pack(">I", 4 + len(details) + len(body)) + details + body


def minutiae_record_2011(size=6, per_cm=197):
    header = struct.pack(">BxHHBHHBB", 7, per_cm, per_cm, 1, 400, 500, size << 4, len(MINUTIAE))
    view = _representation(header + _packed(256, size) + b"\0\3abc")
    return b"FMR\x00030\0" + struct.pack(">IHB", 15 + len(view), 1, 1) + view


def minutiae_record_2009():
    view = struct.pack(">BxB5xHHHHB", 7, 1, 400, 500, 197, 197, len(MINUTIAE)) + _packed(180)
    return b"FMR\x00030\0" + struct.pack(">I7xBx", 23 + len(view), 1) + view + b"\0\0"


def image_record_2005(fingers, product=b""):
    views = b"".join(
        struct.pack(">IB3xBHHx", 14 + p.size, number, 1, *p.shape[::-1]) + p.tobytes()
        for number, p in enumerate(fingers, 2)
    )
    header = product + struct.pack(">4xBB4HBB2x", len(fingers), 2, 197, 197, 197, 197, 8, 0)
    return b"FIR\x00010\0" + (14 + len(header + views)).to_bytes(6) + header + views


def image_record_2011(data, shape):
    header = struct.pack(">BxB4HBBBHHI", 2, 1, 500, 500, 500, 500, 8, 6, 0, *shape[::-1], len(data))
    view = _representation(header + data)
    return b"FIR\x00020\0" + struct.pack(">IHBB", 16 + len(view), 1, 1, 1) + view


def tagged(kind, fields, image=0):
    record = nistitl.AsciiRecord(kind)
    record.IDC = image
    for tag, value in fields.items():
        if isinstance(value, list):
            field = nistitl.Field(kind, tag)
            for items in value:
                field.add_subfields(subfield := nistitl.SubField())
                subfield.add_values(*items)
        else:
            field = (nistitl.BinaryField if tag == 999 else nistitl.Field)(kind, tag, value)
        record += field
    return record


def type_4(pixels, position):
    record = nistitl.BinaryRecord(4)
    record.IDC = position
    header = struct.pack(">BB5sxHHx", 3, position, b"\xff" * 5, *pixels.shape[::-1])
    record.value = header + pixels.tobytes()
    return record


def type_14(pixels, position, more=None):
    height, width = pixels.shape
    fields = {3: 0, 6: width, 7: height, 8: 1, 9: 500, 10: 500, 11: "PNG", 12: 8, 13: position}
    return tagged(14, fields | (more or {}) | {999: saved(pixels)}, position)


def type_9(block):
    hundredths = [(round(x * 5.08), round(y * 5.08), *rest) for x, y, *rest in MINUTIAE]
    incits = [(n, x, y, d // 2, k, q) for n, (x, y, d, k, q) in enumerate(MINUTIAE)]
    legacy = [
        (n, f"{x:04}{2540 - y:04}{(d + 180) % 360:03}", 2, "DAB"[k])
        for n, (x, y, d, k, _) in enumerate(hundredths)
    ]
    blocks = {
        "incits": {128: 400, 129: 500, 130: 2, 131: 197, 132: 197, 134: 7, 137: incits},
        "extended": {302: [(7, "")], 331: [(x, y, d, "XEB"[k]) for x, y, d, k, _ in hundredths]},
        "legacy": {6: 7, 12: legacy},
    }
    return tagged(9, {3: 1} | blocks[block], 99)


def transaction(*records):
    message = nistitl.Message()
    message.TOT = "TEST"
    for record in records:
        message += record
    return message.NIST


def small_files():
    """A few small files for each parser."""
    from ridgeline.formats import minutiae_records, xyt

    wave = (128 + 90 * np.sin(np.add.outer(np.arange(96), np.arange(100)) / 2)).astype(np.uint8)
    tiny, prints = wave[:12, :14], [template(position=2), template()]
    skipped = ("wsq", "iso", "ansi", "type", "raw")
    forms = image_forms(wave[:90, :90])
    return {
        "image": [data for name, (data, _) in forms.items() if not name.startswith(skipped)],
        "wsq": [saved(wave, "WSQ")],
        "minutiae": [
            *(minutiae_records.write(prints, ansi=ansi) for ansi in (False, True)),
            *(minutiae_record_2009(), minutiae_record_2011(), minutiae_record_2011(size=5)),
        ],
        "image-record": [
            *(image_record_2005([tiny, tiny]), image_record_2005([tiny], product=bytes(4))),
            image_record_2011(saved(tiny), tiny.shape),
        ],
        "transaction": [
            transaction(type_4(tiny, 1), type_14(tiny, 13, {18: [(4, "XX")]}), tagged(2, {3: "x"})),
            *(transaction(type_9(block)) for block in ("incits", "extended", "legacy")),
        ],
        "xyt": [xyt.write(prints[0], m1=m1) for m1 in (False, True)],
        "template": [prints[0].to_bytes()],
        "manifest": [
            b'Title\nFile;Subject;position;ppi;class;meta:a\n"a;b";007;left ring;500;W;x\n'
        ],
    }


if __name__ == "__main__":
    for parser, files in small_files().items():
        Path(sys.argv[1], parser).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(files):
            Path(sys.argv[1], parser, f"seed-{number}").write_bytes(data)
