"""The report, as data and as text."""
