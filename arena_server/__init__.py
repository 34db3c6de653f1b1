"""ArenaMCP's server. `adapters`, `client` and the audit's SDK are public, and the other modules are internal."""
