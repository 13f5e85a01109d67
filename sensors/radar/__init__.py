"""The 77 GHz imaging radar."""
