"""`tfio.fit`, and what it needs to stop and go on."""
