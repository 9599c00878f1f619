"""The factories of databases."""


class DatabaseFactories:
    """On `IODataset`."""


class ExperimentalDatabaseFactories:
    """On `experimental.IODataset` only."""


class DatabaseStreams:
    """On `experimental.IODataset.stream()`."""
