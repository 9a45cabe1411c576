"""Starting training processes, here or elsewhere."""
