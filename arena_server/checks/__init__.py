"""The checks V0 to V8, the information-flow matrix and the trace."""
