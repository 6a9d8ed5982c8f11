"""Files of records: a row or an object for each document or pair."""
