"""Loading the probe into a process that is already running."""
