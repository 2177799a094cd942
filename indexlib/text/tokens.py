"""Cutting text into tokens; kernels/tokenizer.hpp has the rules."""

from indexlib.kernels._native import tokenize

__all__ = ["CHARACTER", "PAIR", "PART", "PIECE_SEPARATOR", "WHOLE", "WORD", "tokenize"]

# A token's role.
WORD, WHOLE, PART, CHARACTER, PAIR = range(5)

# Joins the pieces of a list, such as headings, so that no phrase spans two of them.
PIECE_SEPARATOR = "\x1f"
