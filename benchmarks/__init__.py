"""Speed targets, each measured beside its peer in one run, and trials too long or too chancy for the tests."""
