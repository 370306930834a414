"""People, roles, teams, agents and their keys."""
