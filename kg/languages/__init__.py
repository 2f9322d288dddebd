"""What the linker needs to know of each language: its words, their folding, and its cues."""
