"""From files to records, documents and pairs."""
