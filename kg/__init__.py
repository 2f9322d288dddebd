"""RDF sources, entity linking and adjacency."""
