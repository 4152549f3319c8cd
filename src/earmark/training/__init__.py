"""Commands that rebuild the shipped parameters."""
