"""The connection to an agent, and writing what it sends."""
