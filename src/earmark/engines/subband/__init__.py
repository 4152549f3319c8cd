"""The systems of Kim, Ji and Kim: subband likelihoods and reliable-feature selection.

`frontend` and `selection` hold the equations, `models` the mixtures, `systems` their combinations, and `engine` makes
an engine of any of them.
"""
