"""What `glprof doctor` checks, and the scene that it records."""
