"""Warploom beside its peers, on a GPU. `python -m bench --help` lists the options."""
