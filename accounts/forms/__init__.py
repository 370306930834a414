"""The account pages' forms, and what every app's forms share."""
