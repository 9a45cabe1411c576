"""Finding the charts in pictures, PDFs and Office files."""
