"""Read the rows of a SQL query, and write results to a table that textviews created.

SQLAlchemy is slow to import, so this package is imported only for a database URL.
"""
