"""Only the name under which b63f3bc pickled a Position."""
