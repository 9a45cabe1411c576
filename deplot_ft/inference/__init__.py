"""Patches to tokens, and images to tables."""
