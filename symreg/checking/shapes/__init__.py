"""Whether matrices conform, by the shapes that the document itself gives its letters."""
