"""What people made: notes, plans, links. No sync touches it."""
