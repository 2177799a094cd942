"""The master copy: append-only Parquet chunks of documents and fetches."""
