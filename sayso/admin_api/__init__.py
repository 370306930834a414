"""The API for admins: agents, enrolment, people, teams and destinations, through the pages' own actions."""
