"""From many optima to the best one.

1. `starts` draws random models. `stochastic_em` fits each on ever larger `samples` of the text, and then on all of it.
   `genetic` islands fit the text's pairs instead, and Baum-Welch also starts from their best.
2. `local_search` is iterated local search. The `moves` make variants of the best optima, of this state count and of its
   neighbours. Successive `halving` finds the most promising, and only those are fitted to the end.
3. The caller repeats step 2 until the best optimum has stood through the method's `patience`, and no neighbour has
   improved. `optima` says which fits are the same one.

Each step is given a `problem`, and knows one of the `methods` only through its class in `trainers`. `exchange` makes
starts from classes of symbols, and `validation` is a fold's small search. docs/methods.md defines R, D, E and the pair
score. A lane is one place in a SIMD vector: models with few states are fitted side by side, one in each.
"""
