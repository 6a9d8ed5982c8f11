"""Files of running text, which give documents."""
