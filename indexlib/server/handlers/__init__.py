"""Request handlers, a module for each group of routes. `routes.py` lists them all."""
