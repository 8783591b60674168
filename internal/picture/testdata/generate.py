"""Writes pillow.zip: small files of every kind, each beside the pixels that Pillow makes of it.

Run it in this folder, with Pillow 13 and NumPy.
"""

import hashlib
import io
import zipfile
from typing import Any

import numpy as np
from PIL import Image, ImageOps

WIDTH, HEIGHT = 21, 13  # odd, so that chroma has a half-filled last sample
ORIENTATION = 0x0112

# Every byte of a resize counts, so only its hash is kept.
RESIZES = [
    (640, 480, 512, 512),
    (640, 480, 2048, 1536),
    (1001, 757, 64, 48),
    (37, 50, 37, 21),
    (37, 50, 90, 50),
    (1, 1, 9, 9),
    (300, 2, 1, 1),
    (3, 900, 40, 40),
    (30, 30, 28, 26),  # the last that goes across first
    (30, 30, 28, 25),
    (30, 30, 60, 29),
]


def scene() -> Image.Image:
    """Returns gradients with a sharp red block off the centre, and all degrees of transparency."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    pixels = np.stack([x * 12, y * 20, 255 - x * 12, np.minimum(x * 20, 255)], axis=-1)
    pixels[2:7, 3:10, :3] = (220, 30, 30)
    pixels[9:, 14:, :3] = 255
    pixels[:3, 16:, :3] = 0
    return Image.fromarray(pixels.astype(np.uint8))


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def without_huffman_tables(file: bytes) -> bytes:
    while (start := file.find(b"\xff\xc4")) >= 0:
        length = int.from_bytes(file[start + 2 : start + 4], "big")
        file = file[:start] + file[start + 2 + length :]
    return file


def files() -> dict[str, bytes]:
    rgba = scene()
    rgb = rgba.convert("RGB")
    grey = rgb.convert("L")
    black = Image.merge(
        "CMYK", [*rgb.convert("CMYK").split()[:3], grey.point(lambda value: value // 2)]
    )
    made = {
        "rgb.png": encode(rgb, "PNG"),
        "alpha.png": encode(rgba, "PNG"),
        "grey.png": encode(grey, "PNG"),
        "grey-alpha.png": encode(rgba.convert("LA"), "PNG"),
        "grey-16.png": encode(
            Image.fromarray(np.array(grey).astype(np.uint16) * 257), "PNG"
        ),
        "one-bit.png": encode(grey.convert("1"), "PNG"),
        "palette.png": encode(rgb.quantize(16), "PNG"),
        "palette-alpha.png": encode(rgba.quantize(16), "PNG"),
        "colour-key.png": encode(rgb, "PNG", transparency=(220, 30, 30)),
        "animated.png": encode(
            rgb, "PNG", save_all=True, append_images=[ImageOps.invert(rgb)]
        ),
        "transparent.gif": encode(rgb.quantize(16), "GIF", transparency=3),
        "animated.gif": encode(
            rgb, "GIF", save_all=True, append_images=[ImageOps.invert(rgb)]
        ),
        "444.jpg": encode(rgb, "JPEG", subsampling="4:4:4"),
        "420.jpg": encode(rgb, "JPEG", subsampling="4:2:0"),
        "webcam.jpg": without_huffman_tables(encode(rgb, "JPEG", subsampling="4:2:2")),
        "own-tables.jpg": encode(rgb, "JPEG", optimize=True),
        "progressive.jpg": encode(rgb, "JPEG", progressive=True),
        "restarts.jpg": encode(rgb, "JPEG", restart_marker_blocks=1),
        "grey.jpg": encode(grey, "JPEG"),
        "rgb.jpg": encode(rgb, "JPEG", keep_rgb=True),
        "cmyk.jpg": encode(black, "JPEG"),
        "motion-photo.jpg": encode(rgb, "JPEG") + b"\0\0\0\x18ftypmp42",
        "lossy.webp": encode(rgb, "WEBP"),
        "lossy-alpha.webp": encode(rgba, "WEBP"),
        "lossless.webp": encode(rgb, "WEBP", lossless=True),
        "lossless-alpha.webp": encode(rgba, "WEBP", lossless=True),
    }
    for orientation in range(1, 10):  # 9 means nothing
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        exif.endian = "<>"[orientation % 2]
        made[f"turned-{orientation}.jpg"] = encode(rgb, "JPEG", exif=exif)
        if orientation in (3, 6):
            made[f"turned-{orientation}.png"] = encode(rgb, "PNG", exif=exif)
            made[f"turned-{orientation}.webp"] = encode(rgb, "WEBP", exif=exif)
            made[f"turned-alpha-{orientation}.webp"] = encode(
                rgba, "WEBP", lossless=True, exif=exif
            )
    return made


def pixels_of(file: bytes) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode == "I;16":  # convert would clip it to white
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def noise(width: int, height: int) -> Image.Image:
    """Returns what the test's function of this name does."""
    index = np.arange(3 * width * height, dtype=np.uint32)
    samples = (index * index * np.uint32(2654435761)) >> 24
    return Image.fromarray(samples.astype(np.uint8).reshape(height, width, 3))


def main() -> None:
    entries = {}
    for name, file in files().items():
        entries["files/" + name] = file
        entries["pixels/" + name] = encode(pixels_of(file), "PPM")
    rgb = scene().convert("RGB")
    entries["animated.webp"] = encode(
        rgb, "WEBP", save_all=True, append_images=[ImageOps.invert(rgb)]
    )
    entries["progressive-restarts.jpg"] = encode(
        rgb, "JPEG", progressive=True, restart_marker_rows=1
    )
    lines = []
    for width, height, to_width, to_height in RESIZES:
        resized = noise(width, height).resize(
            (to_width, to_height), Image.Resampling.LANCZOS
        )
        lines.append(
            f"{width} {height} {to_width} {to_height} {hashlib.sha256(resized.tobytes()).hexdigest()}\n"
        )
    entries["resizes.txt"] = "".join(lines).encode()
    with zipfile.ZipFile("pillow.zip", "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
