"""Where outputs go, and how they get there without harm to what is there already."""
