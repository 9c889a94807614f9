"""The Qt viewer. Internal: it draws, and leaves the computing to glprof_recording."""
