"""The reading pipeline: find the charts, read each, and store it."""
