"""The parts from which panels are built: queries off the GUI thread, tabs, tables, colours."""
