"""What `predict` and `read` do: find the charts, read each, and store its table for review."""
