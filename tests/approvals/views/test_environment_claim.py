from tests.support.cast import Bot


def test_an_environment_that_the_agents_record_does_not_list_is_its_own_claim(agent, reviewer):
    listed = Bot(team="ops", environments=["staging"])
    requests = [agent.ask(environment="staging"), listed.ask(environment="staging"), agent.ask()]
    pages = [reviewer.signed_in().get(f"/requests/{request['id']}/").text for request in requests]
    assert ["its own claim" in page for page in pages] == [True, False, False]
