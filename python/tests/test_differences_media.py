import importlib.util
import os
import subprocess
import sys

import daft
import pytest

from tailrace._compatibility import names

NAMES = names(
    "read_video_frames both: video_frames video_keyframes video_metadata"
    " functions: audio_metadata resample"
)


def test_daft_needs_packages_where_tailrace_needs_ffmpeg(tmp_path):
    if not importlib.util.find_spec("soundfile"):
        with pytest.raises(ImportError, match="soundfile"):
            daft.functions.resample(daft.col("file"), 8000)
    program = (
        f"import tailrace as tr; df = tr.from_pydict({{'f': [{__file__!r}]}});"
        "df.select(tr.functions.resample(df['f'], 8000, on_error='null')).collect()"
    )
    env = os.environ | {"PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run(
        [sys.executable, "-c", program], env=env, capture_output=True, text=True, check=False
    )
    assert "install ffmpeg" in ran.stderr
