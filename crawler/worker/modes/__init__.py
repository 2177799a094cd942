"""What each mode adds to fetching the URLs that are queued."""
