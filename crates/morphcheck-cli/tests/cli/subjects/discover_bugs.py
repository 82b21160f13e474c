"""Functions of one image, each with one bug. `discover_sound.py` has them without it."""

import discover_sound as sound
import numpy as np


def overwrites(image):
    result = sound.dilate(image)
    image[...] = result
    return result


def assumes_rows(image):
    return sound.dilate(image.ravel(order="K").reshape(image.shape))


def assumes_byte_order(image):
    return sound.dilate(image.view(image.dtype.newbyteorder("=")))


def wraps(image):
    return sound.windows(image).sum(axis=0, dtype=image.dtype.name) / 9


def divides_by_zero(image):
    return sound.blur(image) * image / image


def noisy_by_a_level(image):
    return image ^ np.random.default_rng().integers(2, size=image.shape, dtype=image.dtype)


def sets_the_lowest_bit(image):
    image |= 1
    return image


def noisy(image):
    return sound.blur(image) + np.random.default_rng().random(image.shape)


def needs_to_write(image):
    if not image.flags.writeable:
        raise ValueError("buffer source array is read-only")
    return sound.dilate(image)


def needs_native_order(image):
    if not image.dtype.isnative:
        raise ValueError("big-endian buffer not supported")
    return sound.dilate(image)


def needs_room(image):
    if min(image.shape) < 3:
        raise ValueError("the image is too small")
    return sound.dilate(image)


def skips_the_tail(image):
    result = sound.blur(image)
    result[:, image.shape[1] // 4 * 4 :] = 0
    return result


def misses_two_sides(image):
    framed = np.pad(image > 0, (1, 0))
    return int(np.diff(framed, axis=0).sum() + np.diff(framed, axis=1).sum())


def counts_in_16_bits(image):
    result = sound.negative(image)
    result.flat[1 << 16 :] = 0
    return result


def lopsided_in_float32(image):
    result = sound.blur(image)
    return np.roll(result, (1, 1), (0, 1)) if image.itemsize == 4 else result


def drifts(image):
    def corner(values):
        return sound.windows(values)[[0, 1, 3, 4]]

    return corner(corner(image).min(axis=0)).max(axis=0)


def clips_a_single_row(image):
    return sound.perimeter(image[:, : image.shape[1] // 2] if len(image) == 1 else image)
