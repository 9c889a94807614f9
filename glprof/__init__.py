"""A remote profiler for unmodified OpenGL programs."""
