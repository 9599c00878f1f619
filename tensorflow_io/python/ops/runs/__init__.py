"""The folder of a `tfio.fit` run, which `locate` reads too."""
