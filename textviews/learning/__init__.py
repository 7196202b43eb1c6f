"""Matrices in, labels out. Nothing here knows of text or files."""
