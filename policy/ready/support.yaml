# Customer support agent
# Look-ups go ahead. Mail, changes to records and refunds of up to 100 need one reviewer. Any other payment needs one
# person from the team finance and one from the team support.

version: 1

tiers:
  low: {handling: allow}
  medium: {handling: review, role: reviewer, timeout: 8h, escalate_after: 1h}
  high: {handling: review, role: supervisor, confirm: true, timeout: 24h, escalate_after: 2h}
  forbidden: {handling: deny}

# Use the names of your own tools and their arguments. Only what `show` names goes into mail, chat and webhooks, and a
# call can be approved in chat only if that is all of it.
tools:
  refund: &refund
    title: "Refund {amount} {currency} for order {order_id}"
    show: [amount, currency, order_id, reason]
  refund_order: *refund
  issue_refund: *refund
  send_email:
    title: "Send mail to {to} with the subject {subject}"
    show: [to, subject]
  update_customer:
    title: "Change the record of customer {customer_id}"
    show: [customer_id]
  update_order:
    title: "Change order {order_id}"
    show: [order_id]
  cancel_order:
    title: "Cancel order {order_id}"
    show: [order_id, reason]

rules:
  - name: refunds-state-their-amount
    match: {tool: &refunds [refund, refund_order, issue_refund]}
    when: "!has(arguments.amount) || !(type(arguments.amount) in [int, double]) || arguments.amount <= 0"
    handling: deny
    message: A refund needs `amount`, as a number above zero with no quotes or currency sign.
    examples:
      - {tool: refund, arguments: {order_id: A-1}, handling: deny}
      - {tool: refund, arguments: {order_id: A-1, amount: -40}, handling: deny}
      - {tool: refund, arguments: {order_id: A-1, amount: "40"}, handling: deny}

  # The amount is in whole units. If your tool counts cents, write 10000 here and say "cents" in the title.
  - name: small-refunds-need-one-person
    match: {tool: *refunds, finding: moves-money}
    when: >-
      has(arguments.amount) && type(arguments.amount) in [int, double] && arguments.amount <= 100 &&
        (!has(arguments.currency) || arguments.currency in ['USD', 'EUR', 'GBP', 'usd', 'eur', 'gbp'])
    risk: medium
    chat: true
    examples:
      - {tool: refund, arguments: {order_id: A-1, amount: 40, currency: EUR}, handling: review, risk: medium}
      - {tool: refund, arguments: {order_id: A-1, amount: 100}, environment: production, handling: review, risk: medium}

  - name: other-payments-need-finance-and-support
    match: {finding: moves-money}
    approvers: [{team: finance}, {team: support}]
    confirm: false
    message: Check the amount against what the customer paid.
    examples:
      - {tool: refund, arguments: {order_id: A-1, amount: 100.01}, handling: review, risk: high}
      - {tool: refund, arguments: {order_id: A-1, amount: 40, currency: BTC}, handling: review, risk: high}
      - {tool: charge_card, arguments: {customer_id: C-1, amount: 5}, handling: review, risk: high}
      - {tool: list_refunds, arguments: {order_id: A-1}, handling: allow}

  # In an environment that is named as production, mail and changes are high risk and need a supervisor.
  - name: mail-is-read-first
    match: {tool: send_email, risk: medium}
    handling: review
    message: Read it as the customer will. It cannot be called back.
    examples:
      - {tool: send_email, arguments: {to: customer@example.org, subject: Your order}, handling: review, risk: medium}

  - name: record-changes-are-reviewed
    match: {finding: [change, removal], risk: medium}
    handling: review
    examples:
      - {tool: update_customer, arguments: {customer_id: C-1, city: Leeds}, handling: review, risk: medium}
      - {tool: cancel_order, arguments: {order_id: A-1}, handling: review, risk: medium}
      - {tool: delete_customer, arguments: {customer_id: C-1}, handling: review, risk: high}
      - {tool: get_order, arguments: {order_id: A-1}, handling: allow}
