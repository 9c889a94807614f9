"""Frame times."""
