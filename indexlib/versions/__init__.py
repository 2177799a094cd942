"""Index versions: their manifests, and how they are published, opened and deleted."""
