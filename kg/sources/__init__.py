"""RDF dumps and SPARQL endpoints, read into one table of triples."""
