"""A small refund needs one person. A large one needs one from finance and one from support."""

from decimal import Decimal

from sayso.demo.runs import Call, Run


def settle_complaints(run: Run) -> None:
    small, large = (f"A-{1040 + 2 * run.number + place}" for place in range(2))
    run.task = "Settle today's complaints about damaged deliveries."
    for order in (small, large):
        run.do(Call("get_order", {"order_id": order}, "To see what was bought, and what was paid."))
    kettle = {"item": "Kettle", "quantity": 1, "price": Decimal("40.00")}
    table = {"item": "Oak table", "quantity": 1, "price": Decimal("560.00")}
    chairs = {"item": "Oak chair", "quantity": 2, "price": Decimal("90.00")}
    refunds = [
        Call(
            "refund",
            {"amount": Decimal("40.00"), "currency": "EUR", "order_id": small, "reason": "Arrived dented"},
            "The customer sent a photo of the dent.",
            facts={"paid for": [kettle]},
            result="Refunded.",
        ),
        Call(
            "refund",
            {"amount": Decimal("740.00"), "currency": "EUR", "order_id": large, "items": [table, chairs]},
            "The carrier confirms that the pallet was dropped.",
            facts={"customer": {"since": "March 2021", "earlier refunds": 0}},
            result="Refunded.",
        ),
    ]
    refunded = run.do_together(refunds)[1]
    news = "We have refunded it." if refunded else "A colleague is looking into it, and will write to you."
    mail = {
        "to": "customer@example.org",
        "subject": f"Your order {large}",
        "body": f"Hello,\n\nWe are sorry that your furniture arrived damaged. {news}\n\nThe support team\n",
    }
    run.do(Call("send_email", mail, "To tell the customer where things stand."))
