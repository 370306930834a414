# Paid rendering pipeline
# A person accepts the storyboard, and then each scene's first render goes ahead. Rendering a scene again needs a
# person, passing the budget needs a supervisor, and nothing is published unseen.

version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 4h, escalate_after: 2h}
  high: {handling: review, role: supervisor, confirm: true, timeout: 4h}
  forbidden: {handling: deny}

currency: USD

# Put in your own tools' names, arguments and prices. If several films reuse scene names, make the item
# "[arguments.film, arguments.scene]".
tools:
  render_clip:
    purchase: {item: "arguments.scene", cost: "double(arguments.seconds) * 0.10", window: 30d}

budgets:
  - {agent: "*", limit: "10.00", per: run}
  - {agent: "*", limit: "25.00", per: day}

rules:
  - name: a-person-accepts-the-storyboard
    match: {tool: accept_storyboard}
    handling: review
    message: Once you approve, the first render of each of these scenes in this run is paid for without asking again.
    examples:
      - {tool: accept_storyboard, arguments: {scenes: [opening, chase]}, handling: review}

  # Buying the same scene again still needs a person, and so does passing a budget.
  - name: first-renders-follow-the-storyboard
    match: {tool: render_clip}
    when: >-  # A storyboard lists its scenes by name, or as objects with a `scene`.
      approved_calls.exists(call, call.tool == 'accept_storyboard' && call.arguments.scenes.exists(each,
        string(type(each) == map ? each.scene : each) == string(arguments.scene)))
    handling: allow
    examples:
      - tool: render_clip
        arguments: {scene: opening, seconds: 8}
        approved_calls: &accepted [{tool: accept_storyboard, arguments: {scenes: [opening, chase]}}]
        handling: allow
      - {tool: render_clip, arguments: {scene: opening-v2, seconds: 8}, approved_calls: *accepted, handling: review}
      - {tool: render_clip, arguments: {scene: opening}, approved_calls: *accepted, handling: review}

  - name: no-renders-outside-the-storyboard
    match: {tool: render_clip}
    handling: review
    message: This scene is in no storyboard that a person has accepted in this run.
    examples:
      - {tool: render_clip, arguments: {scene: opening, seconds: 8}, handling: review}

  - name: a-person-sees-what-is-published
    match: {tool: ["publish_*", "upload_*"]}
    handling: review
    message: Watch the final cut before you approve.
    examples:
      - {tool: publish_video, arguments: {title: Launch}, approved: [accept_storyboard], handling: review}
