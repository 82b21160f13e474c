"""Independent readers and writers of image files. `python formats.py NAME` makes a folder of samples."""

import gzip
import struct
import sys
import tempfile
import zlib
from pathlib import Path

import cv2
import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image, ImageOps

RANDOM = np.random.default_rng(0)
NUMBERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64"]


def read(name):
    if name.endswith((".nii", ".nii.gz")):
        return np.asarray(nibabel.load(name).dataobj)
    if name.endswith(".npy"):
        return np.load(name)
    if name.endswith(".dcm"):
        # pydicom needs plugins for these two, which hold the same slice.
        return pydicom.dcmread(name.replace("_jp2klossless", "").replace("_jpeg_ls_lossless", "")).pixel_array
    if name.endswith((".tif", ".tiff")):
        return read_tiff(name)
    if name.endswith("rgb32bf.bmp"):
        # Neither library knows its masks; it shows the same picture.
        return read(name.replace("rgb32bf", "rgb32"))
    head = Path(name).read_bytes()[:26]
    if name.endswith(".png") and head[24] == 16 and head[25] != 0:
        # Pillow would keep 8 of the bits.
        return cv2.imread(name, cv2.IMREAD_UNCHANGED)[..., {2: [2, 1, 0], 4: [0, 3], 6: [2, 1, 0, 3]}[head[25]]]
    if name.endswith((".pgm", ".ppm", ".pnm")) and b"65535" in head:
        stored = cv2.imread(name, cv2.IMREAD_UNCHANGED)
        return stored[..., ::-1] if stored.ndim == 3 else stored
    image = ImageOps.exif_transpose(Image.open(name))
    if image.mode in ("P", "CMYK"):
        image = image.convert("RGBA" if "transparency" in image.info else "RGB")
    pixels = np.array(image)
    is_gray = pixels.shape[2:] == (3,) and (pixels == pixels[..., :1]).all()
    if is_gray and name.endswith("pal1wb.bmp"):
        # Pillow gives booleans only if black comes first in the palette.
        return pixels[..., 0] > 0
    return pixels[..., 0] if is_gray and name.endswith(".gif") else pixels


def read_tiff(name):
    with tifffile.TiffFile(name) as file:
        page = file.pages[0]
        if page.bitspersample == 12:
            bits = np.unpackbits(np.fromfile(name, np.uint8, page.databytecounts[0], offset=page.dataoffsets[0]))
            bits = bits.reshape(page.imagelength, -1)[:, : 12 * page.imagewidth].reshape(*page.shape, 12)
            return (bits @ (1 << np.arange(12)[::-1])).astype(np.uint16)
        if page.photometric in (0, 3, 6) or page.compression in (4, 5, 7) or page.bitspersample == 4:
            image = Image.open(name)
            return np.array(image.convert("RGB") if page.photometric in (3, 6) else image)
        if page.predictor == 3:
            return np.array(Image.open(name))
        pages = [page.asarray() for page in file.pages]
        if page.planarconfig == 2 and page.samplesperpixel > 1:
            pages = [np.moveaxis(planes, 0, -1) for planes in pages]
        return np.stack(pages) if len(pages) > 1 else pages[0]


def difference(x, name):
    """The largest, between what morphcheck read and what a library reads."""
    wanted = read(name)
    assert (x.dtype.name, x.shape) == (wanted.dtype.name, wanted.shape), (
        f"{x.dtype} {x.shape}, {wanted.dtype} {wanted.shape}"
    )
    return 0 if np.array_equal(x, wanted) else float(np.abs(x.astype(float) - wanted).max())


def geometry(name, change="whole"):
    image = nibabel.load(name)
    image = {
        "whole": lambda: image,
        "flipped": lambda: image.slicer[::-1],
        "cropped": lambda: image.slicer[1:5, 2:, ::2],
        "turned": lambda: image.as_reoriented(np.array([[1, 1], [0, -1], [2, 1]])),
        "sliced": lambda: image.slicer[:, :, 1:2],
    }[change]()
    return {"affine": image.affine, "spacing": np.array(image.header.get_zooms()[:3], float)}


def noise(dtype, *shape):
    if dtype == "bool":
        return RANDOM.random(shape) < 0.5
    if dtype.startswith("float"):
        return RANDOM.normal(size=shape).astype(dtype)
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def common(folder):
    """One small file of each format."""
    for extension in ["png", "jpg", "bmp", "gif", "webp", "ppm"]:
        Image.fromarray(noise("uint8", 24, 21, 3)).save(folder / f"colour.{extension}")
    tifffile.imwrite(folder / "volume.tif", noise("int16", 5, 6, 7), photometric="minisblack", compression="zlib")
    np.save(folder / "array.npy", noise("float32", 20, 9))
    for extension in ["nii", "nii.gz"]:
        nibabel.Nifti1Image(noise("int16", 9, 8, 7), np.diag([2, 3, 4, 1])).to_filename(folder / f"volume.{extension}")
    dicom(folder / "slice.dcm", noise("uint16", 30, 20), "MONOCHROME2")


def dicom(path, pixels, photometric, compression=None):
    file = pydicom.Dataset()
    file.SOPClassUID, file.PixelSpacing = pydicom.uid.SecondaryCaptureImageStorage, [0.5, 0.25]
    file.set_pixel_data(pixels, photometric, 8 * pixels.itemsize)
    source = pydicom.Dataset()
    source.ReferencedSOPClassUID = file.SOPClassUID
    file.SourceImageSequence = [source, source]
    if compression == pydicom.uid.RLELossless:
        file.compress(compression)
    elif compression:
        file.file_meta.TransferSyntaxUID = compression
    file.save_as(path, enforce_file_format=True)


def varied(folder):
    common(folder)
    gray, colour = Image.fromarray(noise("uint8", 9, 7)), Image.fromarray(noise("uint8", 9, 7, 3))
    gray.save(folder / "gray.gif")
    gray.save(folder / "animated.gif", save_all=True, append_images=[gray.rotate(180)])
    colour.quantize(8).save(folder / "clear.gif", transparency=1)
    colour.save(folder / "lossless.webp", lossless=True)
    colour.convert("CMYK").save(folder / "print.jpg")
    colour.save(folder / "jpeg.tif", compression="jpeg")
    colour.convert("YCbCr").save(folder / "luma-jpeg.tif", compression="jpeg")
    Image.fromarray(noise("uint8", 9, 7, 4)).save(folder / "alpha.webp", lossless=True, exact=True)
    for turn in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = turn
        gray.save(folder / f"turn{turn}.jpg", exif=exif)
    cv2.imwrite(str(folder / "deep.ppm"), noise("uint16", 4, 5, 3))
    cv2.imwrite(str(folder / "plain.pgm"), noise("uint8", 4, 5), [cv2.IMWRITE_PXM_BINARY, 0])
    (folder / "plain.pbm").write_text("P1\n# a remark\n3 2\n010\n1 1 0\n")
    for dtype in ["bool", *NUMBERS]:
        np.save(
            folder / f"{dtype}.npy", np.asfortranarray(noise(dtype, 3, 4, 5).astype(np.dtype(dtype).newbyteorder()))
        )
        tifffile.imwrite(folder / f"{dtype}.tif", noise(dtype, 19, 35), byteorder=">", tile=(16, 16))
    for dtype in ["uint8", "int16", "float32"]:
        for name, options in [("strips", {"rowsperstrip": 4}), ("tiles", {"tile": (16, 16)})]:
            planes = noise(dtype, 3, 19, 35)
            tifffile.imwrite(folder / f"{dtype}-{name}.tif", planes, photometric="rgb", planarconfig=2, **options)
    tifffile.imwrite(folder / "pages.tif", noise("uint8", 2, 5, 6, 3), photometric="rgb")
    tifffile.imwrite(folder / "bands.tif", noise("uint16", 5, 6, 7), photometric="minisblack", planarconfig=1)
    tifffile.imwrite(folder / "alpha.tif", noise("uint8", 5, 6, 4), photometric="rgb")
    np.save(folder / "row.npy", noise("int32", 5))
    dicom(folder / "frames.dcm", noise("int16", 3, 5, 7), "MONOCHROME2")
    for syntax in [pydicom.uid.ImplicitVRLittleEndian, pydicom.uid.DeflatedExplicitVRLittleEndian]:
        dicom(folder / f"{syntax.keyword}.dcm", noise("uint16", 5, 7), "MONOCHROME2", syntax)
    untransformed = Path(pydicom.__file__).parent / "data/test_files/SC_jpeg_no_color_transform.dcm"
    (folder / "rgb-jpeg.dcm").write_bytes(untransformed.read_bytes())
    dicom(folder / "rgb.dcm", noise("uint8", 5, 7, 3), "RGB")
    for dtype in ["uint8", "uint16"]:
        dicom(folder / f"rle-{dtype}.dcm", noise(dtype, 2, 5, 7), "MONOCHROME2", pydicom.uid.RLELossless)
        dicom(folder / f"rle-rgb-{dtype}.dcm", noise(dtype, 5, 7, 3), "RGB", pydicom.uid.RLELossless)


def volumes(folder):
    oblique = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.3, 0.2, 0.1) * [2, 3, -4], [5, 6, 7])
    for name in ["sform", "qform", "neither"]:
        image = nibabel.Nifti1Image(noise("int16", 6, 5, 4), None)
        image.header.set_zooms([2, 3, 4])
        if name != "neither":
            getattr(image, f"set_{name}")(oblique, 1)
        image.to_filename(folder / f"{name}.nii")
    nibabel.Nifti2Image(noise("float32", 6, 5, 4, 3), oblique).to_filename(folder / "series.nii.gz")
    half_turn = nibabel.Nifti1Image(noise("int16", 6, 5, 4), None)
    half_turn.set_qform(np.array([[0, 2, 0, 5], [3, 0, 0, 6], [0, 0, -4, 7], [0, 0, 0, 1]]), 1)
    half_turn.to_filename(folder / "half-turn.nii")


def enhanced(folder):
    """A multi-frame DICOM file with its geometry in functional groups."""
    dicom(folder / "frames.dcm", noise("int16", 2, 5, 7), "MONOCHROME2")
    scan = pydicom.dcmread(folder / "frames.dcm")
    del scan.PixelSpacing

    def item(**elements):
        made = pydicom.Dataset()
        made.update(elements)
        return [made]

    scan.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=[0.5, 0.25], SpacingBetweenSlices=3),
        PlaneOrientationSequence=item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0]),
    )
    scan.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=item(ImagePositionPatient=[5, 6, height]))[0] for height in (7, 10)
    ]
    scan.save_as(folder / "frames.dcm")


def damaged(folder):
    common(folder)
    for path in list(folder.iterdir()):
        whole = path.read_bytes()
        for name, length in [("empty", 0), ("stub", 20), ("half", len(whole) * 2 // 3)]:
            path.with_name(f"{name}-{path.name}").write_bytes(whole[:length])
        path.unlink()
    zipped = bytearray(gzip.compress(nibabel.Nifti1Image(noise("uint8", 9, 9, 9), np.eye(4)).to_bytes(), 0))
    zipped[-20] ^= 1
    (folder / "flipped-bit.nii.gz").write_bytes(zipped)
    dicom(folder / "length.dcm", noise("uint8", 4, 4), "MONOCHROME2")
    (folder / "length.dcm").write_bytes(
        (folder / "length.dcm").read_bytes().replace(b"OB\0\0\x10\0\0\0", b"OB\0\0\0\0\0\xf0")
    )
    (folder / "page.png").write_text("<html>Not found</html>")
    np.save(folder / "complex.npy", np.ones(3, complex))
    np.save(folder / "pickled.npy", np.array([{}]))


def boastful(folder):
    """Headers that claim billions of pixels."""
    side = 60_000

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    start = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + start + chunk(b"IDAT" + zlib.compress(b"\0")))
    (folder / "a.pgm").write_text(f"P5\n{side} {side}\n255\n")
    with (folder / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": (side, side)})
    header = nibabel.Nifti1Header()
    header.set_data_shape((30_000, 30_000, 30_000))
    (folder / "a.nii").write_bytes(header.binaryblock + bytes(4))
    places = {"bmp": (b"BM", 18, "<II"), "gif": (b"GIF", 6, "<HH"), "jpg": (b"\xff\xc0", 5, ">HH")}
    for extension, (mark, offset, layout) in places.items():
        path = folder / f"a.{extension}"
        Image.new("L", (2, 2)).save(path)
        whole = bytearray(path.read_bytes())
        struct.pack_into(layout, whole, whole.index(mark) + offset, side, side)
        path.write_bytes(whole)
    tifffile.imwrite(folder / "a.tif", noise("uint8", 2, 2))
    with tifffile.TiffFile(folder / "a.tif", mode="r+") as file:
        for tag in ["ImageWidth", "ImageLength", "RowsPerStrip"]:
            file.pages[0].tags[tag].overwrite(side)
    dicom(folder / "a.dcm", noise("uint8", 2, 2), "MONOCHROME2")
    scan = pydicom.dcmread(folder / "a.dcm")
    scan.Rows = scan.Columns = side
    scan.save_as(folder / "a.dcm")


def accepts(x, stored, extension):
    """Whether a library finds `x` in the bytes that morphcheck wrote for it."""
    with tempfile.NamedTemporaryFile(suffix=f".{extension}") as file:
        file.write(stored)
        file.flush()
        found = read(file.name)
    if extension in ("webp", "gif") and found.size != x.size:
        # These don't tell grey from colour.
        return bool((found.reshape(*x.shape[:2], -1) == x.reshape(*x.shape[:2], -1)).all())
    return found.dtype.name == x.dtype.name and np.array_equal(found.squeeze(), x.squeeze())


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    globals()[sys.argv[1]](Path(sys.argv[1]))
