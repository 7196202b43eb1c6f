"""Which labels to believe, and which documents a person should look at next."""
