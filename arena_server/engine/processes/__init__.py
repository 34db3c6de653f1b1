"""Starting, limiting and ending our own child processes."""
