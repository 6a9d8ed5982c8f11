"""Retrain real corpora on a schedule, after good and bad changes, and check who ends up as champion."""
