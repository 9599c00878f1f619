"""Stream services, and the decoding of their messages."""
