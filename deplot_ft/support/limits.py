"""Sizes past which input is refused. All lie well above real use; docs/data.md states them."""

MAX_PIXELS = 64_000_000  # An A4 page scanned at 600 dpi has 35 million.
MAX_IMAGE_BYTES = 256 * 2**20
MAX_METADATA_BYTES = 16 * 2**20
MAX_TABLE_BYTES = 2**20
MAX_UNPACKED_WORKBOOK_BYTES = 16 * 2**20
MAX_TABLE_CELLS = 2_500  # Scoring matches every cell with every other; 1,024 tokens hold about 400.
MAX_TABLE_PLACES = 2 * MAX_TABLE_CELLS  # With the blank ones.
MAX_LABEL_CHARACTERS = 200_000  # Each value counts its row's label and its column's.
TOO_MANY_CELLS = (
    f"has more than {MAX_TABLE_CELLS:,} filled cells, or {MAX_TABLE_PLACES:,} in all. Keep what the chart shows."
)
MAX_XML_BYTES = 16 * 2**20  # One part of an Office file. Parsed, it takes twenty times that.
MAX_DOCUMENT_BYTES = 2**30  # Also once it is unpacked.
MAX_PAGES = 5_000
MAX_PAGE_POINTS = 14_400  # 200 inches, as in the PDF standard.
MAX_PAGE_SECONDS, MAX_PAGE_BYTES = 60, 2 * 2**30
MAX_PATH_POINTS = 250_000  # On one page; about half of its seconds. With more, its charts go to the model.
MAX_CHART_VALUES = 200_000  # Of a chart that holds its numbers.
TOO_MANY_VALUES = f"has more than {MAX_CHART_VALUES:,} values. Take them from its workbook instead."
MAX_PROMPT_CHARACTERS = 2_000
DEFAULT_MAX_TOKENS = 1_024  # One real table in 120 is longer than the customary 512.
MAX_TOKENS = 8_192
MAX_PATCHES = 16_384
MAX_SPARSITY = 16
