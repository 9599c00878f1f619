"""Installs the servers that the tests use, and runs them on loopback."""
