"""Databases. `base` holds the paging, retries and resuming that they share."""
