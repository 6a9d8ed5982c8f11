"""Files of translations, which give pairs."""
