import tempfile
from pathlib import Path

import pyarrow as pa

from parity import Case

_FOLDER = tempfile.TemporaryDirectory()
ROOT = Path(_FOLDER.name).resolve()
CONTENTS = {
    "a.txt": b"one\ntwo\n",
    "b.png": b"\x89PNG\r\n\x1a\n" + bytes(20),
    "c.wav": b"RIFF\x24\0\0\0WAVEfmt " + bytes(30),
    "d.mp4": b"\0\0\0\x18ftypmp42" + bytes(20),
}
for _name, _data in CONTENTS.items():
    (ROOT / _name).write_bytes(_data)
PATHS = pa.table({"url": [*(str(ROOT / name) for name in CONTENTS), None]})
HEADS = [*CONTENTS.values(), b"\xff\xd8\xff\xe0", b"GIF89a", b"%PDF-1.4", b"ID3\4\0", b"", None]


def uploaded(e, df):
    with tempfile.TemporaryDirectory() as folder:
        data = df["url"].download()
        urls = df.select(data.upload(folder).alias("a"), e.functions.upload(data, folder)).collect()
        return urls.select(urls["a"].download(), urls["url"].startswith("file://")).collect()


def in_a_function(e, df):
    @e.func(return_dtype=e.DataType.string())
    def peek(file):
        if file is None:
            return None
        with file.open() as f:
            f.seek(2)
            return f"{file.name} {file.size()} {file.mime_type()} {f.read(3)} {f.tell()}"

    return peek(e.functions.file(df["url"]))


def objects(e, _):
    part = e.File(str(ROOT / "a.txt"), position=4, size=3)
    with part.open() as f, e.open_file(str(ROOT / "a.txt")) as text:
        read = [f.read(), text.readlines(), e.File(str(ROOT / "none")).exists()]
    kinds = [e.DataType.infer_from_type(kind) for kind in (e.AudioFile, e.ImageFile, e.VideoFile)]
    return [read, [repr(kind) for kind in kinds]]


CASES = [
    Case(
        "Expression.download functions.download",
        PATHS,
        lambda e, df: [
            df["url"].download(),
            e.functions.download(df["url"] + ".none", on_error="null"),
        ],
    ),
    Case("Expression.upload functions.upload", PATHS, uploaded),
    Case(
        "functions.file functions.file_path functions.file_size functions.file_exists"
        " Expression.file_path Expression.file_size Expression.file_exists",
        PATHS,
        lambda e, df: [
            call(e.functions.file(df["url"]))
            for name in ("file_path", "file_size", "file_exists")
            for call in (getattr(e.functions, name), getattr(e.Expression, name))
        ],
    ),
    Case(
        "functions.audio_file functions.image_file functions.video_file",
        PATHS,
        lambda e, df: [
            (repr(df.select(make(df["url"])).schema()["url"].dtype),)
            for make in (e.functions.audio_file, e.functions.image_file, e.functions.video_file)
        ],
    ),
    Case(
        "functions.guess_mime_type",
        pa.table({"data": HEADS}),
        lambda e, df: e.functions.guess_mime_type(df["data"]),
    ),
    Case(
        "Expression.as_file",
        PATHS,
        lambda e, df: e.functions.file(df["url"]).as_file(e.MediaType.image()).file_path(),
    ),
    Case("File", PATHS, in_a_function),
    Case("AudioFile ImageFile VideoFile open_file", PATHS, objects),
    Case(
        "from_files",
        PATHS,
        lambda e, _: e.from_files(str(ROOT / "*")).select(e.col("file").file_path()),
        ordered=False,
    ),
]
