"""Writes prints in each format, independently of the readers. As a script, seeds the fuzzer."""

import base64
import io
import struct
import sys
import zipfile
from pathlib import Path

import nistitl
import numpy as np
import openpyxl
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


def type_4(pixels, *positions, impression=3, native=False):
    record = nistitl.BinaryRecord(4)
    record.IDC = positions[0]
    possible = bytes(positions).ljust(6, b"\xff")
    header = struct.pack(">B6sBHHx", impression, possible, native, *pixels.shape[::-1])
    record.value = header + pixels.tobytes()
    return record


def type_14(pixels, position, more=None):
    height, width = pixels.shape
    fields = {3: 0, 6: width, 7: height, 8: 1, 9: 500, 10: 500, 11: "PNG", 12: 8, 13: position}
    return tagged(
        14, dict(sorted((fields | {999: saved(pixels)} | (more or {})).items())), position
    )


def type_9(block, impression=1, image=99):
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
    return tagged(9, {3: impression} | blocks[block], image)


def transaction(*records, native="19.69", transmitted="19.69"):
    message = nistitl.Message()
    message[0].NSR, message[0].NTR = native, transmitted
    message.TOT = "TEST"
    for record in records:
        message += record
    return message.NIST


def piv(record, security=0x0D):
    """SP 800-76's header, the record and a signature."""
    header = struct.pack(">BBIHHH", 3, security, len(record), 20, 0x1B, 0x0201)
    return header.ljust(88, b"\0") + record + bytes(20)


def tlv(tag, *values):
    value = b"".join(values)
    length = bytes([len(value)]) if len(value) < 128 else b"\x83" + len(value).to_bytes(3)
    return bytes.fromhex(tag) + length + value


def passport(*blocks):
    """A DG3 of (record, CBEFF subtype) pairs."""
    templates = [
        tlv("7f60", tlv("a1", tlv("82", bytes([subtype]))), tlv("5f2e", record))
        for record, subtype in blocks
    ]
    return tlv("63", tlv("7f61", tlv("02", bytes([len(blocks)])), *templates))


def cbeff_xml(*blocks):
    """Of (record, subtype in words) pairs."""
    records = "".join(
        f"<BIR><BDBInfo><Subtype>{subtype}</Subtype></BDBInfo>\n"
        f"<BDB>\n{base64.encodebytes(record).decode()}</BDB></BIR>"
        for record, subtype in blocks
    )
    namespace = "http://standards.iso.org/iso-iec/19785/-3/ed-2/"
    return f'<?xml version="1.0"?>\n<BIR xmlns="{namespace}">{records}</BIR>'.encode()


def lossless_jpeg(pixels, table=0x10):
    """Each pixel less its left neighbour, under a four-bit code. NBIS's table is 0x10."""
    height, width = pixels.shape
    predicted = np.column_stack([np.append(128, pixels[:-1, 0]), pixels[:, :-1]])
    bits = ""
    for difference in (pixels.astype(int) - predicted).ravel().tolist():
        size = abs(difference).bit_length()
        value = difference if difference >= 0 else difference + (1 << size) - 1
        bits += f"{size:04b}" + f"{value:016b}"[16 - size :]
    bits += "1" * (-len(bits) % 8)
    return b"".join(
        [
            b"\xff\xd8\xff\xc3\0\x0b" + struct.pack(">BHH", 8, height, width) + b"\1\0\x11\0",
            b"\xff\xc4\0\x1c" + bytes([table, 0, 0, 0, 9, *[0] * 12, *range(9)]),
            b"\xff\xda\0\x08\1\0\0\1\0\0",
            int(bits, 2).to_bytes(len(bits) // 8).replace(b"\xff", b"\xff\0") + b"\xff\xd9",
        ]
    )


def with_extension(record, block, stated):
    """Gives the first view of a four-minutiae ISO 2005 record extended data of a stated length."""
    end = 24 + 4 + 6 * len(MINUTIAE)
    return record[:end] + stated.to_bytes(2) + block + record[end + 2 :]


def workbook(*sheets):
    """Of rows of values, or of (value, number format) pairs."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for y, row in enumerate(rows, 1):
            for x, value in enumerate(row, 1):
                value, shown = value if isinstance(value, tuple) else (value, None)
                cell = sheet.cell(y, x, value)
                cell.number_format = shown or cell.number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


def _unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if "theme" not in name]
        return b"".join(b"\0%s\n%s" % (name.encode(), archive.read(name)) for name in names)


def small_files():
    """A few small files for each parser."""
    from ridgeline.formats import minutiae_records, xyt

    wave = (128 + 90 * np.sin(np.add.outer(np.arange(96), np.arange(100)) / 2)).astype(np.uint8)
    tiny, prints = wave[:12, :14], [template(position=2), template()]
    skipped = ("wsq", "iso", "ansi", "type", "raw")
    forms = image_forms(wave[:90, :90])
    iso = minutiae_records.write(prints, ansi=False)
    many = [(37 * n % 300, 53 * n % 350, 180 * (n % 2) + n, 1, 50) for n in range(14)]
    segments = {21: [(2, 0, 70, 0, 90)], 25: [(2, 3, 0, 0, 90, 0, 50, 90)]}
    return {
        "image": [
            *(data for name, (data, _) in forms.items() if not name.startswith(skipped)),
            lossless_jpeg(tiny),
        ],
        "raw": [bytes([96, 90]) + wave[:90, :96].tobytes(), bytes([14, 24]) + tiny.tobytes()],
        "wrapper": [
            *(base64.encodebytes(iso), b"data:image/png;base64," + base64.b64encode(saved(tiny))),
            *(piv(iso), tlv("53", tlv("bc", piv(iso))), passport((iso, 9), (saved(tiny), 0))),
            cbeff_xml((iso, "Left IndexFinger"), (piv(iso), "")),
        ],
        "wsq": [saved(wave, "WSQ")],
        "minutiae": [
            *(minutiae_records.write(prints, ansi=ansi) for ansi in (False, True)),
            *(iso + iso, with_extension(iso, b"abcdef", 6)),
            minutiae_records.write([template(many)], ansi=False),
            *(minutiae_record_2009(), minutiae_record_2011(), minutiae_record_2011(size=5)),
        ],
        "image-record": [
            *(image_record_2005([tiny, tiny]), image_record_2005([tiny], product=bytes(4))),
            image_record_2011(saved(tiny), tiny.shape),
        ],
        "transaction": [
            transaction(type_4(tiny, 1), type_14(tiny, 13, {18: [(4, "XX")]}), tagged(2, {3: "x"})),
            transaction(type_14(wave, 40, segments)),
            *(transaction(type_9(block)) for block in ("incits", "extended", "legacy")),
        ],
        "xyt": [xyt.write(prints[0], m1=m1) for m1 in (False, True)],
        "template": [prints[0].to_bytes()],
        "manifest": [
            b'Title\nFile;Subject;position;ppi;class;meta:a\n"a;b";007;left ring;500;W;x\n',
            b"subject,Right thumb,L2,no_fingers\n'007,a.png,amputated,\n'=b,,,yes\n",
            _unzipped(workbook([["subject", "RI", "meta:a"], [(7, '"A"000-0'), "a.png", 1.5]])),
        ],
    }


if __name__ == "__main__":
    for parser, files in small_files().items():
        Path(sys.argv[1], parser).mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(files):
            Path(sys.argv[1], parser, f"seed-{number}").write_bytes(data)
