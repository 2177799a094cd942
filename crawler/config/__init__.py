"""What a crawl is told to do: its settings, its arguments and its seeds."""
