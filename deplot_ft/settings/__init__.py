"""Flags, config files, defaults and the recipe."""
