"""Pages that must not be shown: the log of rules, and the search of the corpus for their copies."""
