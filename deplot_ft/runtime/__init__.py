"""Processes and hardware."""
