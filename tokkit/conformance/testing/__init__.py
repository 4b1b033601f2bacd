"""The suite, as tests for pytest."""
