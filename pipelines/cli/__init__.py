"""The commands that work on stored pages: `freshdex reconvert` and `freshdex analysis`."""
