"""Making a recording out of what the probes send, and keeping it until the client has it."""
