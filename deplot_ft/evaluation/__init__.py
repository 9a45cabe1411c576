"""Generated tables to scores, findings, a verdict and a report."""
