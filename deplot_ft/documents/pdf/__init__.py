"""The charts in a PDF: measured where they are drawings, and cropped where they are not."""
