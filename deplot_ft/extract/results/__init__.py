"""The folder that `predict --out` keeps its tables in."""
