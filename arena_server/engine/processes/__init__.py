"""Helper processes: `service` starts, limits, calls and ends one, `child` runs in it, and `jobs` is its async form."""
