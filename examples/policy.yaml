# The built-in handling, and what second_purchase.py needs.
version: 1

tools:
  render_clip:
    purchase: {item: "arguments.scene", cost: "double(arguments.seconds) * 0.10"}

rules:
  # Buying the same scene again needs a person, whatever a rule says.
  - name: renders-follow-an-accepted-storyboard
    match: {tool: render_clip}
    when: "approved_calls.exists(call, call.tool == 'accept_storyboard' && arguments.scene in call.arguments.scenes)"
    handling: allow
