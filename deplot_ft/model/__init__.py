"""Weights: loading, running, growing and saving them."""
