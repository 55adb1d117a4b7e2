"""Transcribes recordings with Whisper, and writes the text as Parquet. It needs ffmpeg.

    python examples/transcribe_audio.py 'examples/speech/*.ogg' transcripts

Those two recordings are synthetic: Piper's voice en_US-ljspeech-medium speaks them.
"""

import sys
from typing import Any

import tailrace as tr
from tailrace.functions import audio_file, resample

RATE = 16_000  # What Whisper was trained on.


@tr.cls(max_concurrency=1)  # With gpus=1 in its place, each GPU gets a worker.
class Whisper:
    def __init__(self, model: str) -> None:
        import transformers

        self.recognise = transformers.pipeline("automatic-speech-recognition", model)

    def __call__(self, sound: Any) -> str | None:
        if sound is None:
            return None
        mono = sound.reshape(len(sound), -1).mean(axis=1).astype("float32")
        # Timestamps let it go on past 30 seconds.
        return str(self.recognise(mono, return_timestamps=True)["text"]).strip()


def main(recordings: str, output: str) -> None:
    whisper = Whisper("openai/whisper-tiny")
    sound = resample(audio_file(tr.col("path")), RATE, on_error="null")
    text: Any = whisper(sound)

    transcripts = tr.from_glob_path(recordings).select("path", text.alias("text"))
    transcripts.write_parquet(output, write_mode="overwrite")
    tr.read_parquet(output).show()


if __name__ == "__main__":
    main(*sys.argv[1:])
