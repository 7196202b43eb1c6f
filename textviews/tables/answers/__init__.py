"""Annotation records: reading, matching to documents, logging, and replacing outputs."""
