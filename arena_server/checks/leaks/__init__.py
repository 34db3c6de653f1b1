"""V5: the tests for leaked secrets, and the matrix of who sees what."""
