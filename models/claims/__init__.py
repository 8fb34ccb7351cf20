"""From a fit to a claim: data drawn afresh, its fits, and the intervals and p-values that they give."""
