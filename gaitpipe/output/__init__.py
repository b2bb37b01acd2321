"""Write results safely, and give each clip a folder for them."""
