"""The one frozen value that decides how an image and a table become tensors."""

import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from deplot_ft import limits
from deplot_ft.errors import BadInput
from deplot_ft.files import read_json, read_versioned, write_versioned

DEPLOT_PROMPT = "Generate underlying data table of the figure below:"
RECIPE_FILE = "recipe.json"
FONT_FILE = "prompt-font.ttf"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    prompt: str = DEPLOT_PROMPT
    """Drawn above the image, never given to the decoder. Empty: nothing is drawn."""
    font: str = "arimo"
    """A built-in font's name, or a font file."""
    max_patches: int = 2048
    patch_size: int = 16
    sparsity: int = 1
    """Within each square of this many patches a side, equal patches are kept once. 1 keeps them all."""
    row_break: Literal["newline", "unk"] = "newline"
    """The target format's token between rows. Models tuned on raw newlines have learnt `<unk>` for it."""
    max_tokens: int = limits.DEFAULT_MAX_TOKENS

    def __post_init__(self) -> None:
        for flag, value, most in (
            ("--max-patches", self.max_patches, limits.MAX_PATCHES),
            ("--sparsity", self.sparsity, limits.MAX_SPARSITY),
            ("--max-tokens", self.max_tokens, limits.MAX_TOKENS),
        ):
            if not 1 <= value <= most:
                raise BadInput(f"{flag} is {value}. Give a number from 1 to {most:,}.")

    def overridden(self, **changes: Any) -> "Recipe":
        """A copy with the changes that are not None."""
        return replace(self, **{name: value for name, value in changes.items() if value is not None})

    def save(self, folder: Path, font_file: Path) -> None:
        """The font is copied, since the model reads its exact pixels."""
        shutil.copyfile(font_file, folder / FONT_FILE)
        write_versioned(folder / RECIPE_FILE, FORMAT_VERSION, asdict(replace(self, font=FONT_FILE)))

    @classmethod
    def load(cls, folder: Path) -> "Recipe":
        """A model folder's recipe. For a folder that is not ours, what its image processor says."""
        if (folder / RECIPE_FILE).exists():
            saved = read_versioned(folder / RECIPE_FILE, FORMAT_VERSION)
            try:
                return cls(**{**saved, "font": str((folder / saved["font"]).absolute())})
            except (TypeError, KeyError) as error:
                raise BadInput(f"{folder / RECIPE_FILE} is damaged ({error}). Restore it from a good copy.") from error
        processor = _image_processor_settings(folder)
        return cls(
            prompt=DEPLOT_PROMPT if processor.get("is_vqa", False) else "",
            max_patches=processor.get("max_patches", cls.max_patches),
            patch_size=processor.get("patch_size", {}).get("height", cls.patch_size),
        )


def _image_processor_settings(folder: Path) -> dict[str, Any]:
    # transformers 5 nests the settings in the processor's file; earlier releases gave them their own.
    nested, separate = folder / "processor_config.json", folder / "preprocessor_config.json"
    if nested.exists() and (settings := read_json(nested).get("image_processor")):
        return settings
    return read_json(separate) if separate.exists() else {}
