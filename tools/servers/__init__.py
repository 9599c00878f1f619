"""Installs the servers that the storage tests use, and runs them on loopback."""
