"""A link that claims something: its proof, or whether its failure is a slip."""
