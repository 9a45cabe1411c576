"""One user task each."""
