"""An agent that does not know asks. The answer approves nothing, so the shipment still waits for a reviewer."""

from sayso.demo.runs import Call, Run


def ship_an_order(run: Run) -> None:
    order = 1041 + run.number
    run.task = "Ship today's orders."
    question = f"Order {order} is in stock in two warehouses. Where should it ship from?"
    if answer := run.ask(question, ["Leeds, which is cheaper", "Hull, which arrives a day sooner"]):
        shipment = {"order": order, "instructions": answer}
        run.do(Call("create_shipment", shipment, "As a person just told me.", result="Label printed."))
