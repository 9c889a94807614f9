IS_HIDDEN = True


def serve() -> None:
    """The target's end of --on, which talks on stdin and stdout."""
    from glprof_agent.remote import bridge

    bridge.serve()
