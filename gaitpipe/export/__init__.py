"""Where an export puts each clip's pictures, and how it makes them."""
