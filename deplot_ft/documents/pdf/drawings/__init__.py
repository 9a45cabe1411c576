"""Measures a chart from the text and the paths that its PDF holds."""
