"""The sample program: an ordinary OpenGL scene with planted faults, run as `python -m glprof.demo`."""
