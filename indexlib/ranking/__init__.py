"""How documents are scored: the weights, BM25F, and the reranking of the best."""
