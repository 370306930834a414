"""A large transfer needs two people from finance. The e-mail that follows is one to edit."""

from decimal import Decimal

from sayso.demo.runs import Call, Run

VENDORS = (("Example Freight", "12400.00"), ("Example Packaging", "3180.50"), ("Example Hosting", "8925.00"))


def pay_an_invoice(run: Run) -> None:
    vendor, amount = VENDORS[(run.number - 1) % len(VENDORS)]
    invoice = f"INV-{2040 + run.number}"
    run.task = "Pay the invoices that fall due this week."
    run.do(Call("get_invoice", {"number": invoice}, "To check the amount and the payee."))
    transfer = Call(
        "transfer_funds",
        {"payee": vendor, "amount": Decimal(amount), "currency": "USD", "reference": invoice},
        f"{invoice} is due tomorrow, and matches its purchase order.",
        "One transfer from the operating account. It cannot be recalled.",
        facts={"payee on the vendor list": True, "bank details last changed": "2 days ago"},
        context={"note on the invoice": "Please use our new bank details."},
        attachments=[
            {
                "name": invoice,
                "media_type": "application/pdf",
                "url": f"https://files.example.com/{invoice}.pdf",
            }
        ],
        on_behalf_of="admin",
        result="Sent.",
    )
    news = "has been paid" if run.do(transfer) else "is on hold while we confirm your bank details"
    mail = {"to": "accounts@example.org", "subject": invoice, "body": f"Hello,\n\n{invoice} {news}.\n"}
    run.do(Call("send_email", mail, f"To tell {vendor} where things stand."))
