"""Words: the lexicon, outside vectors, and the head that reads them."""
