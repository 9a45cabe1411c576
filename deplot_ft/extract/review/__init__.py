"""The page on which tables are corrected and accepted, and its server."""
