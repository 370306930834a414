from django.apps import AppConfig


class ApprovalsConfig(AppConfig):
    name = "approvals"

    def ready(self) -> None:
        from accounts.actions.agents import owner_changed, personal_agent_ended
        from accounts.actions.device_flow import stopped_machines_wanted
        from accounts.actions.people import person_left
        from accounts.actions.teams import uses_wanted
        from accounts.policy_names import names_wanted
        from approvals import converters, policies, teams
        from approvals.actions import absences, reassign, runs
        from approvals.actions.cancel_all import void_after_clock_step, void_for_ended_agent
        from audit import clock

        converters.register()
        uses_wanted.connect(teams.list_uses)
        names_wanted.connect(policies.list_stored_names)
        stopped_machines_wanted.connect(runs.list_stopped_machines)
        personal_agent_ended.connect(void_for_ended_agent)
        person_left.connect(reassign.release_seats)
        person_left.connect(absences.end_covers)
        owner_changed.connect(reassign.follow_owner)
        clock.set_back.connect(void_after_clock_step)
