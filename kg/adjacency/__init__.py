"""The relation-typed subgraph around the catalogue."""
