"""Work that could be slow, hang or crash, each in a process of its own."""
