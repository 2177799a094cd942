"""Following each takedown through the corpus, to the copies of the pages that it hides."""
