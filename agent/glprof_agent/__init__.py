"""The agent: starts the program, drains the probe and serves viewers. Internal."""
