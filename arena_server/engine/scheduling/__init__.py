"""Fair scheduling of workers and threads between tables, so that one's heavy work cannot starve the others."""
