"""Reading a link in its author's notation, as a claim that the kernel can decide."""
