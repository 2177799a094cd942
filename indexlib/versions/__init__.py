"""Index versions: manifests, publishing, retention, and the takedowns outside them."""
