"""What Sayso needs of its databases beyond what Django gives."""
