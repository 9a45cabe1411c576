"""PowerPoint, Word and Excel files: where their charts and pictures sit, and the numbers that a chart holds."""
