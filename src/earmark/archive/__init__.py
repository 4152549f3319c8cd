"""Index folders of recordings once, then find anyone in them."""

from earmark.archive.collection import Archive, index_path
from earmark.archive.scanning import Unreadable, Update
from earmark.archive.search import Hit

__all__ = ["Archive", "Hit", "Unreadable", "Update", "index_path"]
