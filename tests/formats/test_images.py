import struct
import zlib

import _wsq
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ridgeline.formats.reader import read
from ridgeline_client.errors import BadInput, LimitExceeded

from . import samples


def reference(data):
    values, width, height, _ = _wsq.decompress(data)
    return np.frombuffer(values, np.uint8).reshape(height, width).astype(int)


def test_every_form_gives_the_same_picture(pixels):
    for name, (data, options) in samples.image_forms(pixels).items():
        got = read(data, options.get("size")).scans[-1].pixels
        if name.startswith("1000"):
            got = got[::2, ::2]
        assert got.dtype == np.uint8
        likeness = np.corrcoef(got.ravel(), pixels[:, : got.shape[1]].ravel())[0, 1]
        assert likeness * (-1 if name == "negative" else 1) > 0.9, name


def test_arrays_of_any_type_and_channels_are_read(pixels):
    for array in pixels / 255, pixels.astype(">u2") * 4, np.dstack([pixels] * 3), pixels > 128:
        assert np.corrcoef(read(array).scans[0].pixels.ravel(), pixels.ravel())[0, 1] > 0.9
    with pytest.raises(BadInput, match="rows x columns"):
        read(np.zeros((9, 9, 9)))


def test_a_raw_buffer_may_pad_its_rows_or_start_like_a_file(pixels):
    narrow = pixels[:, :201].copy()
    narrow[0, :3] = 0xFF, 0xD8, 0xFF
    assert np.array_equal(read(narrow.tobytes(), narrow.shape[::-1]).scans[0].pixels, narrow)
    padded = np.pad(pixels[:, :201], ((0, 0), (0, 3))).tobytes()
    assert np.array_equal(read(padded, narrow.shape[::-1]).scans[0].pixels, pixels[:, :201])
    with pytest.raises(BadInput, match="check the size"):
        read(padded, (160, len(pixels)))


@settings(max_examples=25)
@given(st.integers(96, 200), st.integers(96, 200))
def test_wsq_agrees_with_the_reference_decoder_at_any_size(pixels, width, height):
    data = samples.saved(pixels[100 : 100 + height, 80 : 80 + width], "WSQ")
    assert abs(read(data).scans[0].pixels - reference(data)).max() <= 1


def test_wsq_agrees_with_the_reference_decoder_on_nist_files(real_data):
    files = sorted((real_data / "formats/wsq").iterdir())
    assert len(files) > 20
    for data in (file.read_bytes() for file in files):
        assert abs(read(data).scans[0].pixels - reference(data)).max() <= 1


def test_wsq_with_an_early_end_marker_is_refused(pixels):
    data = samples.saved(pixels, "WSQ")
    for end in range(100, len(data) - 4, 211):
        with pytest.raises(BadInput, match="truncated or damaged"):
            read(data[:end] + b"\xff\xa1")


def test_wsq_may_pad_its_last_block_with_whole_bytes(pixels):
    data = samples.saved(pixels, "WSQ")
    padded = data[:-2] + b"\xff\0" * 3 + data[-2:]
    assert np.array_equal(read(padded).scans[0].pixels, read(data).scans[0].pixels)


@pytest.mark.parametrize("table", [0x00, 0x10], ids=["standard", "nbis"])
def test_lossless_jpeg_is_read_exactly(pixels, table):
    part = pixels[100:160, 100:170]
    assert np.array_equal(read(samples.lossless_jpeg(part, table)).scans[0].pixels, part)


@pytest.mark.parametrize("bits", [8, 4])
def test_a_raw_buffer_of_another_width_is_refused_with_the_likely_size(pixels, bits):
    part = pixels[:300, :260]
    data = part.tobytes() if bits == 8 else (part[:, ::2] & 0xF0 | part[:, 1::2] >> 4).tobytes()
    for size in (300, 260), (250, 312), (200, 390):
        with pytest.raises(BadInput, match="may be 260x300"):
            read(data, size)
    assert read(data, (260, 300)).scans[0].pixels.shape == (300, 260)


def test_huge_images_are_refused_from_their_headers(pixels):
    png, wsq = bytearray(samples.saved(pixels)), bytearray(samples.saved(pixels, "WSQ"))
    for side in 7000, 60000:
        png[16:24] = struct.pack(">II", side, side)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        struct.pack_into(">HH", wsq, wsq.index(b"\xff\xa2\0\x11") + 6, side, side)
        for data in png, wsq:
            with pytest.raises(LimitExceeded):
                read(bytes(data))


def test_too_many_pages_are_refused():
    pages = [Image.new("L", (8, 8)) for _ in range(65)]
    with pytest.raises(LimitExceeded, match="64 prints"):
        read(samples.saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]))


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_truncated_tiff_loses_no_page_silently(pixels):
    page = Image.fromarray(pixels[:20, :20])
    data = samples.saved(page, "TIFF", save_all=True, append_images=[page.copy()])
    for end in range(0, len(data) - 16, 5):
        with pytest.raises(BadInput):
            read(data[:end])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"\x7f\x2e\x81\x90" + bytes(144), "is a compact-card record"),
        (bytes([200, 17, 0x45, 90, 180, 0x93] * 20), "looks like a compact-card record"),
        (b"\x03\x01\x5a\xff" * 128, "vendor's private template"),
        (b"\xee" * 36864, "raw sensor buffer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_refused_by_name(data, cause):
    with pytest.raises(BadInput, match=cause):
        read(data)
