"""The recorder, the recording file and the queries on it. Internal."""
