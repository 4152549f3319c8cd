"""The experiments of the two papers that earmark implements."""
