"""ArenaMCP's server. Its modules are internal: the routes, the tools, the command line and the loader are public."""
