"""The built-in engine: a GMM-UBM whose background model is adapted to each clip's own noise and channel.

`bands` reads a clip, `compensation` fits the model to its conditions, `evidence` finds what is left to say about the
voice, and `engine` enrols and scores.
"""

from earmark.engines.gmm.engine import GmmEngine

__all__ = ["GmmEngine"]
