"""Build, test-server and benchmark scripts."""
