"""Engines: each turns clips and voiceprints into a matrix of scores."""
