"""How the probe gets into a program: by starting it, attaching to it, or from inside it."""
