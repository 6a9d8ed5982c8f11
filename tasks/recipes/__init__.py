"""The built-in recipes, and loading and checking any recipe."""
