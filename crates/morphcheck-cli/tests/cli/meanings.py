"""Files whose tags change what their samples mean. `python meanings.py NAME` makes a folder of them."""

import io
import struct
import sys
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import tifffile
from formats import dicom, noise
from PIL import Image, ImageOps
from pydicom.pixels import apply_color_lut, apply_modality_lut, convert_color_space

SAGITTAL = [0, 1, 0, 0, 0, -1]


def item(**elements):
    made = pydicom.Dataset()
    made.update(elements)
    return made


def scan(path, pixels, photometric="MONOCHROME2", **elements):
    dicom(path, pixels, photometric)
    file = pydicom.dcmread(path)
    file.update(elements)
    for keyword in [keyword for keyword, value in elements.items() if value is None]:
        delattr(file, keyword)
    file.save_as(path)


def frames(*heights):
    return [item(PlanePositionSequence=[item(ImagePositionPatient=[5, 6, height])]) for height in heights]


def colours(folder):
    rgb = noise("uint8", 6, 8, 3)
    for compression in ["raw", "tiff_lzw"]:
        Image.fromarray(noise("uint8", 6, 8, 4), "CMYK").save(
            folder / f"inks-{compression}.tif", compression=compression
        )
    Image.fromarray(rgb).convert("YCbCr").save(folder / "luma.tif")
    for compression in ["group4", "tiff_lzw", "packbits"]:
        bits = Image.fromarray(noise("bool", 9, 21))
        bits.save(folder / f"fill-{compression}.tif", compression=compression, tiffinfo={266: 2})
    alpha = np.full((6, 8, 1), 128, np.uint8)
    tifffile.imwrite(folder / "multiplied.tif", np.dstack([rgb // 2, alpha]), photometric="rgb", extrasamples=[1])
    for turn in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = turn
        for extension in ["png", "webp", "tif"]:
            Image.fromarray(rgb).save(folder / f"turn{turn}.{extension}", exif=exif, lossless=True)
    luma = convert_color_space(rgb, "RGB", "YBR_FULL")
    scan(folder / "luma.dcm", luma, "YBR_FULL")
    scan(folder / "planes.dcm", luma, "YBR_FULL", PlanarConfiguration=1, PixelData=np.moveaxis(luma, 2, 0).tobytes())
    shared = np.dstack([luma[:, ::2, 0], luma[:, 1::2, 0], luma[:, ::2, 1:]]).tobytes()
    scan(folder / "shared.dcm", luma, "YBR_FULL", PhotometricInterpretation="YBR_FULL_422", PixelData=shared)
    dicom(folder / "palette.dcm", rgb[..., 0], "PALETTE COLOR")
    palette = pydicom.dcmread(folder / "palette.dcm")
    for part in range(3):
        palette.add_new(0x00281101 + part, "US", [256, 0, 16])
        palette.add_new(0x00281201 + part, "OW", noise("uint16", 256).tobytes())
    palette.save_as(folder / "palette.dcm")


def shown(name):
    """The picture as a viewer shows it."""
    if not name.endswith(".dcm"):
        image = ImageOps.exif_transpose(Image.open(name))
        return np.array(image.convert("RGB") if image.mode in ("CMYK", "YCbCr") else image)
    file = pydicom.dcmread(name)
    return apply_color_lut(file.pixel_array, file) >> 8 if "palette" in name else file.pixel_array


def unread(folder):
    rgb, grey = noise("uint8", 6, 8, 3), noise("int16", 3, 6, 8)
    tifffile.imwrite(folder / "lab.tif", rgb, photometric="cielab")
    tifffile.imwrite(folder / "hyperstack.tif", noise("uint8", 2, 3, 6, 8), imagej=True, metadata={"axes": "ZCYX"})
    tifffile.imwrite(folder / "nested.tif", noise("uint8", 2, 5, 6, 8), photometric="minisblack")
    scan(folder / "partial.dcm", rgb, "RGB", PhotometricInterpretation="YBR_PARTIAL_420")
    scan(folder / "uneven.dcm", grey, PerFrameFunctionalGroupsSequence=frames(0, 1, 5))
    scan(folder / "offsets.dcm", grey, GridFrameOffsetVector=[0, 3, 4])


def placed(folder):
    grey, flat = noise("int16", 3, 6, 8), noise("uint16", 6, 8)
    axial = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "ImagePositionPatient": [5, 6, 7]}
    scan(folder / "down.dcm", grey, SliceThickness=5, PerFrameFunctionalGroupsSequence=frames(7, 5, 3), **axial)
    scan(folder / "dose.dcm", grey, Modality="RTDOSE", DoseGridScaling=0.5, GridFrameOffsetVector=[0, 4, 8], **axial)
    scan(folder / "detector.dcm", flat, "MONOCHROME1", PixelSpacing=None, ImagerPixelSpacing=[0.2, 0.1])
    scan(folder / "aspect.dcm", flat, PixelSpacing=None, PixelAspectRatio=[2, 1])
    typed = (folder / "detector.dcm").read_bytes()
    (folder / "untyped.dcm").write_bytes(typed.replace(b"\x64\x11DS\x08\0", b"\x64\x11UN\0\0\x08\0\0\0"))
    hounsfield = {"RescaleSlope": 2, "RescaleIntercept": -1024, "SliceThickness": 3}
    scan(folder / "ct.dcm", flat, ImageOrientationPatient=SAGITTAL, ImagePositionPatient=[5, 6, 7], **hounsfield)
    sizes = {"resolution": (4, 2), "metadata": {"axes": "ZYX", "spacing": 3, "unit": "um"}}
    tifffile.imwrite(folder / "stack.tif", grey, imagej=True, truncate=True, **sizes)
    sizes = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 3}
    tifffile.imwrite(folder / "stack.ome.tif", grey, photometric="minisblack", metadata=sizes)
    map_tags = [(33550, "d", 3, (30, 20, 0)), (33922, "d", 6, (0, 0, 0, 1000, 2000, 0))]
    tifffile.imwrite(folder / "map.tif", flat, extratags=map_tags)
    Image.fromarray(flat).save(folder / "print.png", dpi=(254, 127))
    Image.fromarray(flat).save(folder / "print.tif", dpi=(254, 127))
    plain, scale = (folder / "print.png").read_bytes(), b"sCAL\x01.25\x00.5"
    chunk = struct.pack(">I", len(scale) - 4) + scale + struct.pack(">I", zlib.crc32(scale))
    (folder / "scale.png").write_bytes(plain[:33] + chunk + plain[33:])
    series = nibabel.Nifti1Image(noise("int16", 4, 5, 6, 2), np.diag([50, 60, 70, 1]))
    series.header.set_zooms([50, 60, 70, 2.5])
    series.header.set_xyzt_units("micron", "sec")
    series.to_filename(folder / "series.nii")


def nii(stored):
    image = nibabel.Nifti1Image.from_bytes(stored)
    sizes = np.array(image.header.get_zooms(), float)
    return {"values": image.get_fdata(), "affine": image.affine, "sizes": sizes, "units": image.header.get_xyzt_units()}


def dcm(stored):
    file = pydicom.dcmread(io.BytesIO(stored))
    values = apply_modality_lut(file.pixel_array, file) * float(file.get("DoseGridScaling", 1))
    lists = {"sizes": "PixelSpacing", "cosines": "ImageOrientationPatient", "offsets": "GridFrameOffsetVector"}
    numbers = {name: [float(it) for it in file.get(keyword, [])] for name, keyword in lists.items()}
    return {"values": values, "photometric": file.PhotometricInterpretation, **numbers}


def tif(stored):
    with tifffile.TiffFile(io.BytesIO(stored)) as file:
        return {"dots": file.pages[0].resolution, **(file.imagej_metadata or {})}


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    globals()[sys.argv[1]](Path(sys.argv[1]))
