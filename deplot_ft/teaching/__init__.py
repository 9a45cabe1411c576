"""What `teach` adds to a training run: lessons drawn as it goes, and a loss and an optimizer that learn letters."""
