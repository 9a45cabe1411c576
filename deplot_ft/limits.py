"""Sizes past which input is refused. All lie well above real use; docs/data.md states them."""

MAX_PIXELS = 64_000_000  # An A4 page scanned at 600 dpi has 35 million.
MAX_IMAGE_BYTES = 256 * 2**20
MAX_TABLE_BYTES = 2**20
MAX_UNPACKED_WORKBOOK_BYTES = 16 * 2**20
MAX_TABLE_CELLS = 2_500  # Scoring matches every cell with every other; 1,024 tokens hold about 400.
MAX_PROMPT_CHARACTERS = 2_000
DEFAULT_MAX_TOKENS = 1_024  # One real table in 120 is longer than the customary 512.
MAX_TOKENS = 8_192
MAX_PATCHES = 16_384
MAX_SPARSITY = 16
