"""The URLs still to fetch: one contract, and its back ends."""
