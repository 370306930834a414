"""A paid tool whose first purchases need nobody. A second of video costs 0.10."""

POLICY = """
version: 1
tools:
  render_clip:
    purchase: {item: "arguments.scene", cost: "double(arguments.seconds) * 0.10", window: 7d}
budgets:
  - {agent: "deploy-*", limit: "5.00", per: %s}
rules:
  - {name: first-renders-go-ahead, match: {tool: render_clip}, handling: allow}
"""


def buy(agent, scene, seconds=10, *, more=(), **fields):
    return agent.ask({"scene": scene, "seconds": seconds, **dict(more)}, tool="render_clip", **fields)
