"""One module per store. Each is imported at the first use of its scheme."""
