"""The experiments of Kim, Ji and Kim."""
