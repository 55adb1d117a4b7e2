import contextlib
import functools
import http.server
import shutil
import subprocess
import sys
import threading
import time
import wave
from pathlib import Path

import daft
import numpy as np
import pytest
from PIL import Image

import manual
import manual_files
import tailrace as tr
from pictures import differences
from tailrace.exceptions import BadRowsWarning

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not on the PATH")


def tone(rate):
    return np.sin(2 * np.pi * np.outer(np.arange(rate) / rate, [440, 660])) / 2


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    with wave.open(str(folder / "tone.wav"), "wb") as sound:
        sound.setparams((2, 2, 44100, 0, "NONE", ""))
        sound.writeframes((tone(44100) * 32768).round().astype("<i2").tobytes())
    clip = "-f lavfi -i testsrc=size=64x48:rate=10:duration=3 -c:v mpeg4 -g 10 -bf 2 clip.mp4"
    for command in (clip, "-i tone.wav tone.flac"):
        subprocess.run(["ffmpeg", "-v", "error", *command.split()], cwd=folder, check=True)
    return folder


def of(engine, path, function, **options):
    kind = engine.functions.video_file if "video" in function else engine.functions.audio_file
    value = getattr(engine.functions, function)(kind(engine.col("f")), **options)
    return engine.from_pydict({"f": [str(path)]}).select(value.alias("v")).to_pydict()["v"][0]


def test_the_manual(media, tmp_path):
    shutil.copytree(media, tmp_path / "clips")
    manual.run("docs/audio-and-video.md", manual_files.fill(tmp_path))


def test_metadata_is_dafts(media):
    for name in ("tone.wav", "tone.flac", "clip.mp4"):
        function = "video_metadata" if name == "clip.mp4" else "audio_metadata"
        assert of(tr, media / name, function) == of(daft, media / name, function)
    assert tr.VideoFile(media / "clip.mp4").metadata()["frame_count"] == 30


def test_resampling_keeps_a_tone(media):
    got = of(tr, media / "tone.flac", "resample", sample_rate=16000)
    assert got.shape == (16000, 2)
    np.testing.assert_allclose(got[100:-100], tone(16000)[100:-100], atol=1e-3)
    np.testing.assert_allclose(tr.AudioFile(media / "tone.wav").to_numpy(), tone(44100), atol=2e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"start_time": 0.55, "end_time": 2.0, "width": 32, "height": 24},
        {"sample_interval_seconds": 0.3},
        {"is_key_frame": False},
    ],
)
def test_frames_are_dafts(media, options):
    # Daft scales before it restores the resolution of colour, so Pillow scales its whole frames.
    ours = of(tr, media / "clip.mp4", "video_frames", **options)
    theirs = of(
        daft, media / "clip.mp4", "video_frames", **options | {"width": None, "height": None}
    )
    size = options.get("width", 64), options.get("height", 48)
    assert len(ours) == len(theirs) > 0
    for frame, wanted in zip(ours, theirs, strict=True):
        pixels = Image.fromarray(wanted.pop("data")).resize(size, Image.Resampling.BILINEAR)
        assert np.abs(frame.pop("data").astype(int) - np.asarray(pixels)).mean() < 6
        assert frame == wanted | {"frame_dts": None}


def test_frames_stream_from_a_server(media):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=media)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/clip.mp4"
        keys = tr.read_video_frames(url, 12, 16, is_key_frame=True).to_pydict()
        images = of(tr, url, "video_keyframes")
        server.shutdown()
    wanted = of(daft, media / "clip.mp4", "video_frames", is_key_frame=True)
    assert keys["frame_index"] == [frame["frame_index"] for frame in wanted]
    assert [image.shape for image in keys["data"]] == [(12, 16, 3)] * len(wanted)
    assert [image.shape for image in images] == [(48, 64, 3)] * len(wanted)
    query = f"SELECT frame_time FROM read_video_frames('{media}/*.mp4') LIMIT 2"
    assert tr.sql(query).to_pydict() == {"frame_time": [0, 0.1]}


def test_a_video_file_yields_frames(media, tmp_path):
    path = shutil.copy(media / "clip.mp4", tmp_path / "clip[1].mp4")
    ours, theirs = tr.VideoFile(path), daft.VideoFile(str(media / "clip.mp4"))
    options = {"start_time": 0.25, "end_time": 2.0, "sample_interval_seconds": 0.5}
    for frame, wanted in zip(ours.frames(**options), theirs.frames(**options), strict=True):
        assert differences(np.asarray(frame.pop("data")), wanted.pop("data"))[0] < 3
        assert frame == wanted | {"frame_dts": None}
    assert len([*ours.keyframes()]) == len([*theirs.keyframes()]) > 1
    part = tr.VideoFile(path, position=0, size=path.stat().st_size)
    assert differences(np.asarray(part.get_frame_by_idx(17)), theirs.get_frame_by_idx(17))[0] < 3
    with pytest.raises(IndexError):
        ours.get_frame_by_idx(30)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds processes in /proc")
def test_leaving_a_query_ends_ffmpeg(tmp_path):
    def decoders():
        found = 0
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            with contextlib.suppress(OSError):
                found += f"file:{tmp_path}".encode() in command.read_bytes()
        return found

    # Its frames are far more than the queues hold, so ffmpeg cannot end by itself.
    clip = "-v error -f lavfi -i color=size=16x16:rate=100:duration=30 -c:v mpeg4 long.mp4"
    subprocess.run(["ffmpeg", *clip.split()], cwd=tmp_path, check=True)
    frames = tr.VideoFile(tmp_path / "long.mp4").frames(width=1000, height=1000)
    next(frames)
    assert decoders() == 1
    frames.close()
    deadline = time.monotonic() + 120
    while decoders():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_path_is_only_a_path(media, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("-version", "concat:a|b", "pipe:0", "%d.wav"):
        shutil.copy(media / "tone.wav", name)
        assert of(tr, name, "audio_metadata")["frames"] == 44100
    shutil.copy(media / "tone.wav", "tone.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile tone.wav\n")
    with pytest.warns(BadRowsWarning, match="playlist"):
        assert of(tr, "list.wav", "resample", sample_rate=8000, on_error="null") is None
    with pytest.raises(Exception, match=r"tone\.wav: it has no video"):
        of(tr, "tone.wav", "video_metadata")
