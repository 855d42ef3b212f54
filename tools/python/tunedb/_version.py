"""The release that this package belongs to. `make version` writes it."""

__version__ = "0.1.0"
