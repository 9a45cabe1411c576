import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from transformers import Pix2StructImageProcessorPil

from deplot_ft.data.images import load_image
from deplot_ft.data.patches import to_patches
from deplot_ft.fonts import font_file
from deplot_ft.settings.recipe import DEPLOT_PROMPT, Recipe
from deplot_ft.support.errors import BadRecord


def chart():
    image = Image.new("RGB", (64, 32), "white")
    ImageDraw.Draw(image).rectangle((0, 0, 31, 15), fill=(102, 102, 102))
    return image


def transparent(mode):
    image = Image.new("RGBA", (64, 32), (0, 0, 0, 0))
    ImageDraw.Draw(image).rectangle((0, 0, 31, 15), fill=(102, 102, 102, 255))
    return image.convert(mode)


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return chart().rotate(90, expand=True), {"exif": exif, "quality": 100}


SAME_PICTURE = {
    **{f"rgb.{suffix}": (chart(), {}) for suffix in ("png", "tiff", "bmp", "gif")},
    "rgb.webp": (chart(), {"lossless": True}),
    "grey.png": (chart().convert("L"), {}),
    "palette.png": (chart().convert("P"), {}),
    "sixteen-bit.png": (Image.fromarray(np.asarray(chart().convert("L"), np.uint16) * 257), {}),
    "float.tiff": (Image.fromarray(np.asarray(chart().convert("L"), np.float32) / 255), {}),
    "cmyk.jpg": (chart().convert("CMYK"), {"quality": 100}),
    "alpha.png": (transparent("RGBA"), {}),
    "grey-alpha.png": (transparent("LA"), {}),
    "palette-alpha.png": (transparent("P"), {}),
    "keyed.png": (transparent("RGB"), {"transparency": (0, 0, 0)}),
    "rotated.jpg": rotated(),
}


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_any_mode_and_format_gives_the_picture_on_white(tmp_path, name):
    image, options = SAME_PICTURE[name]
    image.save(tmp_path / name, **options)
    assert np.abs(np.asarray(load_image(tmp_path / name), int) - np.asarray(chart())).max() <= 2


def test_damaged_and_oversized_images_are_refused_by_name(tmp_path):
    whole = io.BytesIO()
    Image.effect_noise((64, 64), 50).save(whole, "PNG")
    (tmp_path / "cut.png").write_bytes(whole.getvalue()[:1000])
    (tmp_path / "text.png").write_text("not an image")
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for name, cause in (("cut", "damaged"), ("text", "not an image"), ("huge", "limit"), ("absent", "not exist")):
        with pytest.raises(BadRecord, match=f"{name}.png .*{cause}"):
            load_image(tmp_path / f"{name}.png")


@pytest.mark.parametrize("size", [(500, 260), (1200, 700), (37, 300)])
@pytest.mark.parametrize(
    ("prompt", "count"), [(DEPLOT_PROMPT, 2048), ("", 100), ("What is the largest value? " * 5, 300)]
)
def test_patches_equal_those_of_transformers(size, prompt, count):
    image = Image.fromarray(np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8))
    processor, plain = Pix2StructImageProcessorPil(), np.array(image).transpose(2, 0, 1)
    if prompt:
        plain = processor.render_header(plain, prompt, font_path=str(font_file("arimo")))
    expected = processor(plain, max_patches=count, return_tensors="pt")
    patches = to_patches(image, Recipe(prompt=prompt, max_patches=count))
    assert len(patches) == expected.attention_mask.sum()
    torch.testing.assert_close(patches, expected.flattened_patches[0, : len(patches)], atol=1e-5, rtol=1e-5)


def test_a_prompt_that_the_font_cannot_draw_is_refused():
    with pytest.raises(BadRecord, match="--font"):
        to_patches(chart(), Recipe(prompt="몇 개?"))
    assert len(to_patches(chart(), Recipe(prompt="몇 개?", font="nanum-gothic", max_patches=9))) > 0


def test_a_sliver_is_refused_before_it_is_stretched_under_the_prompt():
    with pytest.raises(BadRecord, match="too narrow"):
        to_patches(Image.new("RGB", (1, 5000)), Recipe())


@pytest.mark.parametrize("side", [2, 3, 5])
def test_sparsity_keeps_one_of_each_kind_of_patch_in_every_square(side):
    image = Image.new("RGB", (176, 112), "white")
    ImageDraw.Draw(image).rectangle((20, 40, 90, 111), fill="steelblue")
    dense, sparse = (to_patches(image, Recipe(prompt="", max_patches=78, sparsity=each)) for each in (1, side))

    def kinds(patches):
        return [((row - 1) // side, (column - 1) // side, *pixels) for row, column, *pixels in patches.tolist()]

    assert sorted(kinds(sparse)) == sorted(set(kinds(dense)))
    assert len(sparse) < 0.7 * len(dense)
