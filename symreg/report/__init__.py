"""Pages: plain blocks, and the formats that they are written in. Nothing here knows regression."""
