"""What a state's emission depends on: nothing, the symbols before, or which channel it is.

A `Coding` turns a text into the tokens that the passes read, and a fitted model back into one of symbols. So the
search, the folds and inference are the same for every kind.
"""
