"""Charts drawn from tables. A target holds only what its picture shows, to the precision that it shows."""
