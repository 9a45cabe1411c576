"""A chart that was read, and the folder that `predict --out` keeps them in."""
