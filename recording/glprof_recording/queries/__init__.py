"""Questions about a selection of frames, one module a subject."""
