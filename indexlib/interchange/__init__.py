"""Other formats for documents: a module for each, which reads it, writes it, or both."""
