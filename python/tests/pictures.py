"""Images for tests, made by Pillow."""

import io

import numpy as np
import PIL.Image
from sklearn.datasets import load_sample_image

PHOTO = PIL.Image.fromarray(load_sample_image("china.jpg"))


def photo(width=83, height=61, mode="RGB"):
    """Return a real photograph. Its alpha, if it has one, fades from side to side."""
    picture = PHOTO.resize((width, height)).convert(mode)
    if "A" in mode:
        picture.putalpha(PIL.Image.linear_gradient("L").rotate(90).resize(picture.size))
    return picture


def saved(picture, format="PNG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def opened(data):
    return PIL.Image.open(io.BytesIO(data))


def differences(ours, theirs):
    """Return the mean and the largest difference between the samples of two images."""
    theirs = np.atleast_3d(np.asarray(theirs))
    assert ours.shape == theirs.shape
    apart = np.abs(ours.astype(float) - theirs)
    return apart.mean(), apart.max()


def exif(orientation):
    data = PIL.Image.Exif()
    data[274] = orientation
    return data
