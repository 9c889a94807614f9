"""Sampling a process's stacks from outside it."""
