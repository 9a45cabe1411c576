"""What every layer uses: errors, logging, safe writes and size limits."""
