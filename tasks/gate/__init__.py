"""Whether a new version becomes the champion."""
