"""The frame graph, with its overview above and its statistics below."""
