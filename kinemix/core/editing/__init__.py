"""Edits as changes to what the solver is told, and the search for a limb's other poses."""
