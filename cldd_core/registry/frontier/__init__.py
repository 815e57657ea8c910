"""Starting qualifications and envelope checks."""
