from decimal import ROUND_CEILING, Decimal

from django.db import models

from approvals.models.fields import JSONTextField

MICRO = Decimal("0.000001")
MAX_COST = Decimal(10**12)


def to_micros(amount: Decimal) -> int:
    return int((min(amount, MAX_COST) / MICRO).to_integral_value(ROUND_CEILING))


def from_micros(micros: int) -> Decimal:
    """With two decimals, or as many more as it needs."""
    amount = micros * MICRO
    return amount.quantize(Decimal("0.01")) if micros % 10_000 == 0 else amount.normalize()


class Purchase(models.Model):
    """What a call to a paid tool buys, as the policy worked it out."""

    request = models.OneToOneField("ApprovalRequest", models.PROTECT, primary_key=True)
    item = JSONTextField(default=str)
    item_digest = models.TextField()
    """Covers the agent and the tool too, and outlasts an erasure of `item`."""
    cost_micros = models.PositiveBigIntegerField()
    """In millionths, because SQLite would add decimals up as floats."""

    class Meta:
        indexes = [models.Index(fields=["item_digest"], name="purchase_item")]

    def __str__(self) -> str:
        return f"purchase {self.request_id}"

    @property
    def cost(self) -> Decimal:
        return from_micros(self.cost_micros)
