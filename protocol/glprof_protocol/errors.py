"""The errors that a user is meant to read."""


class GlprofError(Exception):
    """Names the cause and the fix in a line or two. Shown without a traceback."""


class DamagedData(GlprofError):
    """Bytes from the wire or a file that are not what they claim to be."""
