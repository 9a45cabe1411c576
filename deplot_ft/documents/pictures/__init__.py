"""Finds charts in a bitmap, and tells a chart from a photo, a table or a logo."""
