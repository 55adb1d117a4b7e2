"""Where images are not as in Daft, and how much the engines still share."""

import daft
import numpy as np
import pytest

import tailrace
from pictures import differences, exif, opened, photo, saved
from tailrace._compatibility import names

NAMES = [
    f"{owner}.{name}"
    for owner in ("functions", "Expression")
    for name in ("decode_image", "encode_image", "resize", "convert_image", "image_hash")
] + names("both: decode_image_file image_file_metadata")


def in_both(file, change=lambda image: image):
    """Return our value and Daft's, which must have one type."""
    frames = [
        e.from_pydict({"x": [file, None]}).select(change(e.col("x").decode_image()))
        for e in (tailrace, daft)
    ]
    assert len({repr(df.schema()["x"].dtype) for df in frames}) == 1
    (ours, null), (theirs, _) = (df.to_pydict()["x"] for df in frames)
    assert null is None
    return ours, theirs


def test_only_we_honour_orientation():
    ours, theirs = in_both(saved(photo(), exif=exif(6)))
    assert np.array_equal(ours, np.rot90(theirs, -1))


def test_a_file_has_the_mode_that_it_decodes_to(tmp_path):
    paths = [str(tmp_path / f"{mode}.png") for mode in ("RGBA", "P")]
    photo(mode="RGBA").save(paths[0])
    photo(mode="P").save(paths[1])

    def read(e):
        file = e.functions.image_file(e.col("x"))
        df = e.from_pydict({"x": paths}).select(
            file.image_file_metadata().alias("facts"), file.decode_image_file().alias("image")
        )
        assert repr(df.schema()["image"].dtype) == "Image[MIXED]"
        return df.to_pydict()

    ours, theirs = read(tailrace), read(daft)
    assert ours["facts"] == [theirs["facts"][0], theirs["facts"][1] | {"mode": "RGB"}]
    assert np.array_equal(ours["image"][0], theirs["image"][0])
    files = [e.ImageFile(paths[0]) for e in (tailrace, daft)]
    assert files[0].metadata() == files[1].metadata()
    assert files[0].decode("L").tobytes() == files[1].decode("L").tobytes()


def test_grey_has_other_weights():
    ours, theirs = in_both(saved(photo()), lambda x: x.convert_image("L"))
    assert differences(ours, photo(mode="L"))[1] == 0 < differences(ours, theirs)[1]


@pytest.mark.parametrize("size", [(30, 20), (130, 120)])
def test_resizing_differs_by_rounding(size):
    assert differences(*in_both(saved(photo()), lambda x: x.resize(*size)))[1] <= 1


def test_encoded_files_hold_the_same():
    ours, theirs = in_both(saved(photo()), lambda x: x.encode_image("png"))
    assert opened(ours).tobytes() == opened(theirs).tobytes()


@pytest.mark.parametrize(("method", "share"), [("colorhash", 0), ("phash", 0.05), ("dhash", 0.1)])
def test_hashes_differ_by_a_few_bits(method, share):
    ours, theirs = in_both(saved(photo()), lambda x: x.image_hash(method=method))
    assert (int.from_bytes(ours) ^ int.from_bytes(theirs)).bit_count() <= share * 8 * len(ours)
