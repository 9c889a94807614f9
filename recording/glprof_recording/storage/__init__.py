"""The recording file."""
