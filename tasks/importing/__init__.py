"""Tasks from a table, with or without their traces: checked first, then stored all or nothing."""
