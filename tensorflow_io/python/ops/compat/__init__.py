"""What exists only for the old library's API, or for what earlier releases stored."""
