"""The memory that is shared with the probes, and reading it."""
