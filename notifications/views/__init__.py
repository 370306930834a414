"""The admin's destinations and deliveries, and each person's preferences."""
