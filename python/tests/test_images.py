"""Images against Pillow, within the tolerances that docs/images.md states."""

import base64
import json
import re
import struct
import zlib
from pathlib import Path

import daft
import numpy as np
import PIL.Image
import PIL.ImageOps
import pyarrow.parquet as pq
import pytest
import scipy.fft

import parity
import tailrace as tr
from pictures import differences, exif, opened, photo, saved
from tailrace import DataType
from tailrace.exceptions import BadRowsWarning

x = tr.col("x")
BILINEAR = PIL.Image.Resampling.BILINEAR
ANIMATED = {"save_all": True, "append_images": [photo().rotate(9)]}


def of(values, expression):
    return tr.from_pydict({"x": values}).select(expression).to_pydict()["x"]


def test_jpegs():
    options = [{"subsampling": s, "progressive": p} for s in (0, 1, 2) for p in (False, True)]
    options += [{"restart_marker_blocks": 3}, {"restart_marker_rows": 1, "progressive": True}]
    options += [{"keep_rgb": True}, {"quality": 100, "optimize": True}, {"quality": 5}]
    sizes = (83, 61), (1, 1), (17, 1), (5, 40), (320, 256)
    pictures = [photo(*size, mode) for size in sizes for mode in ("RGB", "L", "CMYK")]
    files = [saved(picture, "JPEG", **each) for picture in pictures for each in options]
    for file, ours in zip(files, of(files, x.decode_image()), strict=True):
        mean, most = differences(ours, opened(file).convert("RGB"))
        assert (mean <= 1, most <= 4) == (True, True), (opened(file), mean, most)


def test_jpegs_as_other_programs_write_them():
    file = saved(photo(), "JPEG")
    tables, scan = file.index(b"\xff\xc4"), file.index(b"\xff\xda")
    motion = file[:tables] + file[scan:]
    padded = file[:scan] + b"\0\0\xff\xff" + file[scan:] + b"trailer"
    first, *others = of([file, motion, padded, file[:-2]], x.decode_image())
    assert all(np.array_equal(first, other) for other in others)


@pytest.mark.parametrize(
    ("format", "modes", "options", "tolerance"),
    [
        ("PNG", "1 L LA P RGB RGBA", {}, 0),
        ("PNG", "L P", {"transparency": 200}, 0),
        ("GIF", "L P", {}, 0),
        ("BMP", "1 L P RGB RGBA", {}, 0),
        ("TIFF", "1 L LA P RGB RGBA", {}, 0),
        ("TIFF", "CMYK", {}, 1),
        ("TIFF", "L RGB", {"big_tiff": True}, 0),
        *(
            ("TIFF", "1 L P RGB RGBA", {"compression": name, "strip_size": 999}, 0)
            for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "zstd")
        ),
        ("TIFF", "L RGB", {"compression": "tiff_lzw", "tiffinfo": {317: 2}}, 0),
        ("TIFF", "1", {"compression": "group3"}, 0),
        ("TIFF", "1", {"compression": "group4", "tiffinfo": {266: 2}}, 0),
        ("TIFF", "L RGB YCbCr CMYK", {"compression": "jpeg", "strip_size": 4000}, 4),
        ("WEBP", "RGB RGBA", {"lossless": True, **ANIMATED}, 0),
        ("WEBP", "RGB RGBA", ANIMATED, 4),
        ("WEBP", "RGB RGBA", {"lossless": True}, 0),
        ("WEBP", "RGB RGBA", {}, 4),
    ],
)
def test_other_formats(format, modes, options, tolerance):
    files = [saved(photo(mode=mode), format, **options) for mode in modes.split()]
    for mode in "RGB", "RGBA":
        for file, ours in zip(files, of(files, x.decode_image(mode=mode)), strict=True):
            assert differences(ours, opened(file).convert(mode))[1] <= tolerance
    headers = tr.sql("SELECT image_header(x) AS x FROM t", t=tr.from_pydict({"x": files}))
    for header, ours in zip(
        headers.to_pydict()["x"], of(files, x.decode_image(mode=None)), strict=True
    ):
        assert ours.shape == (header["height"], header["width"], len(header["mode"]))
        assert header["format"] == format


def test_layouts_that_pillow_only_reads():
    folder = Path(__file__).parents[2] / "internal/function/image/raster/testdata"
    files = {path.name: path.read_bytes() for path in folder.glob("rare-*")}
    assert len(files) > 5
    for name, ours in zip(files, of([*files.values()], x.decode_image(mode="RGBA")), strict=True):
        assert differences(ours, opened(files[name]).convert("RGBA"))[1] <= 1, name


def test_floats():
    levels = np.arange(6, dtype="f4").reshape(2, 3) / 4 - 0.1
    options = {}, {"compression": "tiff_adobe_deflate", "tiffinfo": {317: 3}}
    files = [saved(PIL.Image.fromarray(levels), "TIFF", **each) for each in options]
    assert np.array_equal(of(files, x.decode_image(mode=None)), [np.dstack([levels] * 3)] * 2)


def test_depths():
    whites = [("L", 255), ("I;16", 65535), ("RGB", "white"), ("RGBA", "white")]
    files = [saved(PIL.Image.new(mode, (2, 2), white)) for mode, white in whites]
    *images, null = of([*files, None], x.decode_image())
    assert null is None
    assert np.array_equal(images, np.full((4, 2, 2, 3), 255))
    deep = np.arange(6, dtype="u2").reshape(2, 3) * 9001
    files = [saved(PIL.Image.fromarray(deep), format) for format in ("PNG", "TIFF")]
    assert np.array_equal(of(files, x.decode_image(mode=None)), [deep[..., None]] * 2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_each_orientation(format):
    files = [saved(photo(), format, exif=exif(number)) for number in range(1, 9)]
    smalls = of(files, x.decode_image().resize(20, 30))
    for file, ours, small in zip(files, of(files, x.decode_image()), smalls, strict=True):
        upright = PIL.ImageOps.exif_transpose(opened(file))
        assert differences(ours, upright)[1] <= 4
        assert differences(small, upright.resize((20, 30), BILINEAR))[0] <= 1.5


def test_red_is_on_top_unless_orientation_is_off():
    picture = PIL.Image.new("RGB", (32, 16), "red")
    picture.paste("blue", (16, 0, 32, 16))
    files = [saved(picture, "JPEG", exif=exif(6))]
    (upright,), (stored,) = (of(files, x.decode_image(orientation=o)) for o in (True, False))
    assert (upright.shape, stored.shape) == ((32, 16, 3), (16, 32, 3))
    assert upright[[0, -1], 8].argmax(1).tolist() == stored[8, [0, -1]].argmax(1).tolist() == [0, 2]


@pytest.mark.parametrize("size", [(1, 1), (30, 200), (200, 33), (83, 20), (40, 61), (224, 224)])
def test_resize(size):
    pictures = [photo(mode=mode) for mode in ("L", "RGB", "RGBA", "LA")] + [photo(1, 2)]
    for picture, ours in zip(pictures, of(pictures, x.resize(*size)), strict=True):
        theirs = np.atleast_3d(picture.resize(size, BILINEAR))
        seen = theirs[..., -1:] / 255 if "A" in picture.mode else 1
        assert differences(ours * seen, theirs * seen)[1] <= (3 if "A" in picture.mode else 1)
    (deep,) = of([photo()], x.convert_image("RGB32F").resize(*size))
    assert differences(deep * 255, photo().resize(size, BILINEAR))[1] <= 1


def test_convert():
    modes = "L", "LA", "RGB", "RGBA"
    pictures = [photo(mode=mode) for mode in modes]
    for mode in modes:
        by_deep = of(pictures, x.convert_image("RGBA16").convert_image(mode))
        for picture, *ours in zip(
            pictures, of(pictures, x.convert_image(mode)), by_deep, strict=True
        ):
            assert [differences(each, picture.convert(mode))[1] for each in ours] == [0, 0]


def plan_of(df, capsys):
    df.explain(True)
    return capsys.readouterr().out


@pytest.mark.parametrize("size", [(224, 224), (100, 30), (9, 9), (2000, 100)])
def test_scaled_decode(size, capsys):
    files = [saved(photo(*each), "JPEG") for each in ((1283, 857), (300, 240))] + [saved(photo())]

    def small():
        df = tr.from_pydict({"x": files}).with_column("x", x.decode_image())
        return df.with_column("n", tr.lit(1)).with_column("x", x.resize(*size))

    assert "decode_scaled" in plan_of(small(), capsys)
    fused = small().to_pydict()["x"]
    with tr.execution_config_ctx(scaled_decode=False):
        assert "decode_scaled" not in plan_of(small(), capsys)
        full = small().to_pydict()["x"]
    for file, *ours in zip(files, fused, full, strict=True):
        theirs = opened(file).resize(size, BILINEAR)
        assert differences(ours[0], theirs)[0] <= 1.5
        assert differences(ours[1], theirs)[1] <= 4


def test_an_image_that_is_needed_whole_is_decoded_once(capsys):
    df = tr.from_pydict({"x": [saved(photo())]}).with_column("x", x.decode_image())
    df = df.select(x.resize(2, 2), x.image_width().alias("width"))
    assert "decode_scaled" not in plan_of(df, capsys)
    assert df.to_pydict()["width"] == [83]


def test_a_test_for_null_needs_no_whole_image(capsys):
    df = tr.from_pydict({"x": [b"bad", saved(photo()), None, saved(photo())], "n": [1, 2, 3, 4]})
    df = df.with_column("x", x.decode_image("null"))
    for condition, fuses in (x.not_null(), True), (x.not_null() & (x.image_width() > 9), False):
        small = df.where(condition).limit(1).with_column("x", x.resize(4, 5))
        assert ("decode_scaled" in plan_of(small, capsys)) == fuses
        with pytest.warns(BadRowsWarning):
            rows = small.to_pydict()
        assert (rows["n"], rows["x"][0].shape) == ([2], (5, 4, 3))


def test_a_decode_is_held_to_the_memory_limit():
    files = [saved(PIL.Image.new("RGB", (side, side), "red")) for side in (1500, 1500, 1500, 4000)]
    small = x.decode_image("null").resize(1, 1)
    with tr.execution_config_ctx(memory_limit="64MiB"):
        assert np.array_equal(of(files[:3], small), [[[[255, 0, 0]]]] * 3)
        with pytest.raises(Exception, match=r"decode_image: .* needs at least .*memory_limit"):
            of(files, small)


def test_references(tmp_path):
    noise = PIL.Image.fromarray(
        np.random.default_rng(1).integers(256, size=(300, 400, 3), dtype="u1")
    )
    formats = {"JPEG": {"quality": 100}, "PNG": {}, "WEBP": {"lossless": True}}
    formats |= {"TIFF": {"compression": "tiff_lzw"}, "BMP": {}}
    files = [saved(noise, format, exif=exif(6), **options) for format, options in formats.items()]
    (tmp_path / "all").write_bytes(b"".join(files))
    sizes = [*map(len, files)]
    parts = [
        tr.File(tmp_path / "all", position=sum(sizes[:i]), size=n) for i, n in enumerate(sizes)
    ]
    assert of(parts, x.image_file_metadata()) == [
        {"width": 400, "height": 300, "format": format, "mode": "RGB"} for format in formats
    ]
    widths = tr.sql("SELECT image_header(x).width AS x FROM t", t=tr.from_pydict({"x": parts}))
    assert widths.to_pydict()["x"] == [300, 300, 300, 300, 400]
    for ours, wanted in zip(
        of(parts, x.decode_image_file()), of(files, x.decode_image()), strict=True
    ):
        assert np.array_equal(ours, wanted)
    bad = [str(tmp_path / "none"), __file__]
    for call in x.decode_image_file, x.image_file_metadata:
        with pytest.warns(BadRowsWarning, match="2 rows"):
            assert of(bad, call(on_error="null")) == [None, None]


@pytest.mark.parametrize(
    ("format", "modes"),
    [("PNG", "L LA RGB RGBA"), ("TIFF", "L RGB RGBA"), ("BMP", "L RGB"), ("GIF", "L")],
)
def test_lossless_encoding(format, modes):
    pictures = [photo(mode=mode) for mode in modes.split()]
    for picture, file in zip(pictures, of(pictures, x.encode_image(format)), strict=True):
        assert opened(file).format == format
        assert opened(file).convert(picture.mode).tobytes() == picture.tobytes()


def test_other_encodings():
    for format, tolerance in ("JPEG", 8), ("GIF", 20):
        (file,) = of([photo()], x.encode_image(format))
        assert differences(np.asarray(photo()), opened(file).convert("RGB"))[0] < tolerance
    deep = np.arange(6, dtype="u2").reshape(2, 3) * 9001
    for format in "PNG", "TIFF":
        assert np.array_equal(opened(of([deep], x.as_image().encode_image(format))[0]), deep)


def test_hashes_are_as_imagehash_defines_them():
    def grey(*size):
        return np.asarray(photo(mode="L").resize(size, PIL.Image.Resampling.LANCZOS), float)

    low, rows = scipy.fft.dctn(grey(32, 32))[:8, :8], scipy.fft.dct(grey(32, 32))[:8, 1:9]
    squares = grey(32, 32).reshape(8, 4, 8, 4).sum((1, 3))
    wanted = {
        "ahash": grey(8, 8) > grey(8, 8).mean(),
        "dhash": np.diff(grey(9, 8), axis=1) > 0,
        "dhash_vertical": np.diff(grey(8, 9), axis=0) > 0,
        "phash": low > np.median(low),
        "phash_simple": rows > rows.mean(),
        "whash": squares > np.median(squares),
    }
    for method, bits in wanted.items():
        assert of([photo()], x.image_hash(method=method)) == [np.packbits(bits).tobytes()], method
    tiles = [photo(80, 60).crop((a, b, a + 40, b + 30)) for b in (0, 30) for a in (0, 40)]
    whole = of([photo(80, 60)], x.image_hash(method="crop_resistant", segments=2))
    assert whole == [b"".join(of(tiles, x.image_hash()))]


def test_bad_files_are_errors_or_counted_nulls(tmp_path):
    jpeg, png = saved(photo(), "JPEG"), saved(photo())
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    at = jpeg.index(b"\xff\xc0") + 5
    bad = {
        b"": "empty",
        b"<html>Not found</html>": "looks like text/html",
        jpeg[:-200]: "JPEG: the file is cut short",
        png[:-200]: "cannot read the PNG",
        png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:]: "past the limit",
        jpeg[:at] + b"\xff" * 4 + jpeg[at + 4 :]: "past the limit",
        saved(photo(), "BMP")[:-200]: "BMP: the file is cut short",
    }
    for file, reason in bad.items():
        with pytest.raises(ValueError, match=reason):
            of([jpeg, file], x.decode_image())
    rejects = tmp_path / "bad.jsonl"
    with pytest.warns(BadRowsWarning, match=f"{len(bad)} rows"):
        images = of([*bad, None, jpeg], x.decode_image("null", rejects=rejects).resize(4, 4))
    assert [image is None for image in images] == [True] * (len(bad) + 1) + [False]
    reasons = [json.loads(line)["reason"] for line in rejects.read_text().splitlines()]
    assert all(any(wanted in reason for reason in reasons) for wanted in bad.values())


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (x.resize(0, 1), "cannot be 0 wide"),
        (x.resize(2**40, 2**40), "past the limit"),
        (x.crop((-1, 0, 1, 1)), "negative"),
        (x.as_image("L"), "convert_image"),
        (x.image_to_tensor().as_image("RGB", 1, 1), "83 wide"),
        (x.image_hash(method="whash", hash_size=6), "power of 2"),
        (x.decode_image(), "BLOB"),
    ],
)
def test_mistakes(expression, message):
    with pytest.raises(ValueError, match=message):
        of([photo()], expression)


def test_a_box_for_each_row():
    df = tr.from_pydict({"x": [photo()] * 3, "box": [[1, 2, 3, 4], None, [80, 0, 9, 1]]})
    first, null, last = df.select(x.crop(df["box"])).to_pydict()["x"]
    assert null is None
    assert np.array_equal(first, np.asarray(photo())[2:6, 1:4])
    assert np.array_equal(last, np.asarray(photo())[:1, 80:])


def media(e):
    files = [saved(photo(5, 4)), None, saved(photo(2, 3, "LA"))]
    df = e.from_pydict({"x": files, "vector": [[1.0, 2.0, 3.0], None, [4.0, 5.0, 6.0]]})
    image = df["x"].decode_image()
    fixed = image.crop((0, 0, 2, 2)).resize(2, 2)
    return df.select(
        mixed=df["x"].decode_image(mode=None),
        image=image,
        fixed=fixed,
        tensor=image.image_to_tensor(),
        fixed_tensor=fixed.image_to_tensor(),
        embedding=df["vector"].cast(e.DataType.embedding(e.DataType.float32(), 3)),
    )


def contents(df):
    return parity.outcome(tr, df, df, True)


def test_types_survive_files(tmp_path):
    df = media(tr).with_column("file", tr.functions.file(tr.lit("a.txt")))
    for name in "out.parquet", "out.arrow":
        tr.sql(f"COPY (FROM t) TO '{tmp_path / name}'", t=df)
        back = tr.sql(f"FROM '{tmp_path / name}'")
        assert back.schema() == df.schema()
        assert contents(back.exclude("file")) == contents(df.exclude("file"))
    assert pq.read_table(tmp_path / "out.parquet")["embedding"].to_pylist() == [
        [1, 2, 3],
        None,
        [4, 5, 6],
    ]


def test_reads_what_daft_wrote(tmp_path):
    media(daft).with_column("file", daft.functions.file(daft.lit("a.txt"))).write_parquet(
        str(tmp_path)
    )
    df = tr.read_parquet(tmp_path)
    assert contents(df.exclude("file")) == contents(media(tr))
    assert df.select(df["file"].file_path()).to_pydict()["file"] == ["a.txt"] * 3


def test_functions_take_and_give_arrays():
    @tr.func(return_dtype=DataType.image("L"))
    def red(image):
        image[0, 0] = 7
        return image[..., 0]

    wanted = np.array(photo())[..., :1]
    wanted[0, 0] = 7
    assert np.array_equal(of([photo()], red(x))[0], wanted)


def test_a_notebook_gets_thumbnails():
    page = tr.from_pydict({"x": [photo(512, 256), None, photo(3, 2, "LA")]}).collect()._repr_html_()
    large, small = (opened(base64.b64decode(text)) for text in re.findall(r'base64,(.*?)"', page))
    assert differences(np.asarray(large), photo(512, 256).reduce(4))[1] <= 1
    assert small.tobytes() == photo(3, 2, "LA").tobytes()


def test_a_series_has_the_methods_of_images():
    file = saved(PIL.Image.new("RGB", (4, 3), (10, 200, 30)), "PNG")

    def pixels(engine):
        images = engine.Series.from_pylist([file, None]).image.decode().image.resize(2, 1)
        again = images.image.to_mode("RGBA").image.encode("PNG").image.decode(mode="RGBA")
        return [each if each is None else each.tolist() for each in again.to_pylist()]

    assert pixels(tr) == pixels(daft) == [[[[10, 200, 30, 255]] * 2], None]
