"""What agent and recorder agree on: messages, tables and keys. Internal."""
