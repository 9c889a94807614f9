"""Live experiments: the cost of something is the frame time with it, less the frame time without."""
