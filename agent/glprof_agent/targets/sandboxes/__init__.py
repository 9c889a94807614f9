"""Gets the probe into a sandbox that the command names, by that sandbox's own options."""
