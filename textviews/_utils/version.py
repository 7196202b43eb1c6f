"""The release, apart from the package's front page so that any layer can import it."""

__version__ = "0.3.0"
