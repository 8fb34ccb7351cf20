"""What bootstrap, surrogates and compare found, in sentences and small tables, for the terminal and the page alike."""
