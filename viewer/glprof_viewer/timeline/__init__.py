"""The timeline: lanes of zones, calls and GPU work on one axis of time."""
