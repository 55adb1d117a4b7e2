"""Labels images with ResNet-50, and writes the labels as Parquet.

    python examples/classify_images.py 'photos/*.jpg' labels

The images may be in S3 too. One that cannot be read gets no label, and is noted in a rejects file.
"""

import sys

import tailrace as tr
from tailrace.functions import classify_image


def main(images: str, output: str) -> None:
    rejects = f"{output}-rejects.jsonl"
    data = tr.col("path").download(on_error="null", rejects=rejects)
    # Resizing straight after decoding lets a JPEG be decoded at a fraction of its size.
    image = data.decode_image(on_error="null", rejects=rejects).resize(256, 256)
    label = classify_image(image, labels=None, model="microsoft/resnet-50")

    labelled = tr.from_glob_path(images).select("path", label.alias("label"))
    labelled.write_parquet(output, write_mode="overwrite")
    tr.read_parquet(output).groupby("label").count("path").sort("path", desc=True).show()


if __name__ == "__main__":
    main(*sys.argv[1:])
