"""Shares out whatever there is little of, so that one table's heavy work cannot starve the others."""
