"""Images, with lossless files, where the pixels must be the same."""

import pyarrow as pa

from parity import Case
from pictures import photo, saved

FILES = pa.table(
    {
        "file": [saved(photo(5, 4)), None, saved(photo(3, 6, "RGBA")), saved(photo(2, 2, "L"))],
    }
)


def of_images(name, *calls):
    """Return the Case of a function, for images of one mode and of several."""

    def build(e, df):
        forms = getattr(e.functions, name), lambda x, *args: getattr(x, name)(*args)
        images = [df["file"].decode_image(mode=mode) for mode in ("RGB", None)]
        return [call(f, x, e, df) for f in forms for x in images for call in calls]

    return Case(f"functions.{name} Expression.{name}", FILES, build)


def words(e, _):
    members = [
        e.ImageMode.from_mode_string("RGBA"),
        e.ImageFormat.from_format_string("JPEG"),
        e.ImageProperty.from_property_string("width"),
    ]
    types = [e.DataType.file(getattr(e.MediaType, n)()) for n in ("unknown", "audio", "video")]
    types += [e.DataType.image(), e.DataType.image("la"), e.DataType.image(e.ImageMode.L16, 2, 3)]
    return [*map(repr, members), *map(repr, types), int(e.ImageMode.RGB32F), types[-1].shape]


def casts(e, df):
    image = df["file"].decode_image()
    tensor = image.image_to_tensor()
    return [
        tensor.as_image(),
        tensor.as_image("RGB"),
        image.cast(e.DataType.tensor(e.DataType.float32())),
    ]


CASES = [
    Case("ImageFormat ImageMode ImageProperty MediaType", FILES, words),
    Case("Expression.as_image", FILES, casts),
    of_images(
        "crop", lambda f, x, e, df: f(x, (1, 0, 2, 9)), lambda f, x, e, df: f(x, (7, 0, 1, 1))
    ),
    of_images(
        "image_attribute",
        lambda f, x, e, df: f(x, "mode"),
        lambda f, x, e, df: f(x, e.ImageProperty.Height),
    ),
    *(
        of_images(f"image_{name}", lambda f, x, e, df: f(x))
        for name in ("width", "height", "channel", "mode", "to_tensor")
    ),
]
